-- Chooses where an order's units come from, and which are backordered. It changes no record.
local holdings = require("lib.orders.holdings")
local limits = require("lib.limits")
local lines = require("lib.orders.lines")
local pool = require("lib.stock.pool")
local stock = require("lib.stock.stock")
local store = require("lib.stock.store")

local plan = {}

local NONE = {}

-- Adds to each need what the order holds already: `own` by location, `placed` and `waiting`.
local function add_own(by_sku, held)
  holdings.each(held, function(sku, location, units)
    local need = by_sku[sku]
    if need and not location then
      need.waiting = need.waiting + units
    elseif need and store.location(location).sellable then
      need.own = need.own or {}
      need.own[location], need.placed = (need.own[location] or 0) + units, need.placed + units
    end
  end)
end

-- The demand for each counted SKU, with kits expanded, and what the order may have of it:
--   budget  units that it may place
--   limit   the backorder limit
--   most    units in all, by the rule that stock.spare stays above minus the backorder limit
function plan.needs(wanted, held, force)
  local needs, by_sku = {}, {}
  for _, line in ipairs(wanted) do
    for _, part in ipairs(lines.parts(line)) do
      local need = by_sku[part.sku]
      if not need then
        need = { sku = part.sku, units = 0, placed = 0, waiting = 0 }
        needs[#needs + 1], by_sku[part.sku] = need, need
      end
      need.units = need.units + lines.unshipped(line) * part.quantity
    end
  end
  if held[1] then
    add_own(by_sku, held)
  end
  for _, need in ipairs(needs) do
    local record = stock.get(need.sku)
    -- A forced order exists already, so the stock that is never offered may serve it.
    local spare = stock.spare(record) + (force and record.policy.safety_stock or 0)
    local limit = force and math.huge or record.policy.backorder_limit or 0
    need.record = record
    need.budget = need.placed + math.max(0, spare + need.waiting)
    need.limit = limit
    need.most = need.placed + need.waiting + math.max(0, spare + limit)
  end
  return needs
end

local function item_of(need)
  local item = pool.item(need.record, need.budget, need.own)
  for location in pairs(need.record.freed or NONE) do
    item.taken[location] = stock.held_back(need.record, location)
  end
  return item
end

local function serves_all(needs, location)
  for _, need in ipairs(needs) do
    local usable = pool.usable(item_of(need), location)
    if math.min(usable, need.budget) < need.units then
      return false
    end
  end
  return true
end

-- A kit may wait if any of its parts may be backordered.
local function may_wait(items, parts, units)
  for _, part in ipairs(parts) do
    local item = items[part.sku]
    if item.room >= units * part.quantity then
      item.room = item.room - units * part.quantity
      return true
    end
  end
  return false
end

-- Kits go first, since loose lines can use whatever is left wherever it is. It stops once they
-- draw on more levels than an order may.
local function place_lines(wanted, items, locations, kits, placed, shortages)
  for index, line in ipairs(wanted) do
    local parts = (line.components ~= nil) == kits and lines.parts(line)
    if parts and parts[1] and placed.levels <= limits.LEVELS_CHANGED then
      local units = lines.unshipped(line)
      local allocations, left = pool.place(items, parts, units, locations)
      local more = left - (line.backordered or 0)
      if more > 0 and not may_wait(items, parts, more) then
        shortages[#shortages + 1] = { sku = line.sku, requested = units, available = units - more }
      end
      placed[index], placed.levels = allocations, placed.levels + #allocations * #parts
    end
  end
end

-- Units that may newly be backordered. Earlier backorders use up the limit, unless stock is held
-- back for them at these locations: stock.spare has paid for those already.
local function room(need, item, locations)
  local unbacked = need.record.backordered
  if not unbacked then
    return need.limit
  end
  unbacked = unbacked + pool.reach(item, locations)
  for _, location in ipairs(locations) do
    unbacked = unbacked - pool.usable(item, location) - stock.held_back(need.record, location)
  end
  return math.max(0, need.limit - math.max(0, unbacked))
end

local function attempt(wanted, needs, locations)
  local items, shortages = {}, {}
  for _, need in ipairs(needs) do
    local item = item_of(need)
    item.room, items[need.sku] = room(need, item, locations), item
    local most = math.min(need.most, pool.reach(item, locations) + need.waiting + item.room)
    if most < need.units then
      shortages[#shortages + 1] = { sku = need.sku, requested = need.units, available = most }
    end
  end
  local placed = { levels = 0 }
  if not shortages[1] then
    place_lines(wanted, items, locations, true, placed, shortages)
    place_lines(wanted, items, locations, false, placed, shortages)
  end
  return not shortages[1] and placed or nil, shortages
end

-- Each line's allocations by its index, with how many `levels` they draw on. Or nil and the shortages.
-- One location that can serve the whole order wins. Otherwise lines split, best location first.
function plan.make(order, needs)
  local locations = store.sources(order.locations)
  if not locations[2] then
    return attempt(order.lines, needs, locations)
  end
  for _, location in ipairs(locations) do
    if serves_all(needs, location) then
      return attempt(order.lines, needs, { location })
    end
  end
  if order.split ~= false then
    return attempt(order.lines, needs, locations)
  end
  -- Unsplit, the location that comes nearest serves, if the rest may be backordered.
  local best, most = locations[1], 0
  for _, location in ipairs(locations) do
    local units = 0
    for _, need in ipairs(needs) do
      local item = item_of(need)
      units = units + math.min(need.units, pool.usable(item, location))
    end
    if units > most then
      best, most = location, units
    end
  end
  return attempt(order.lines, needs, { best })
end

return plan
