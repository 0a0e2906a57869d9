-- Serving one place in a queue of backorders. cover.lua describes `cover`.
-- A place is { order, index, line, at }: the units of an order's line that wait under one ticket.
local holdings = require("lib.orders.holdings")
local lines = require("lib.orders.lines")
local orders = require("lib.orders.orders")
local pool = require("lib.stock.pool")
local stock = require("lib.stock.stock")
local store = require("lib.stock.store")

local backorders = {}

local NONE = {}

-- Nil when the order no longer waits under this ticket.
function backorders.find(order, ticket)
  for index, line in ipairs(order.lines) do
    for at, waiting in ipairs(line.waiting or NONE) do
      if waiting.ticket == ticket then
        return { order = order, index = index, line = line, at = at }
      end
    end
  end
  return nil
end

-- The SKUs that serving the place has a bearing on, each with the units that the place waits for.
-- An unsplit order's lines all follow the first to be placed.
function backorders.bearing(place)
  local parts = {}
  for _, line in ipairs(place.order.split == false and place.order.lines or { place.line }) do
    local units = line == place.line and line.waiting[place.at].quantity or 0
    for _, part in ipairs(line.waiting and lines.parts(line) or NONE) do
      parts[#parts + 1] = { sku = part.sku, quantity = units * part.quantity }
    end
  end
  return parts
end

function backorders.is_loaded(place)
  for _, part in ipairs(lines.parts(place.line)) do
    if not stock.peek(part.sku) then
      return false
    end
  end
  return true
end

-- Whether another place waits for one of those SKUs too.
function backorders.has_rivals(part)
  return stock.get(part.sku).backordered > part.quantity
end

-- Loads the SKUs of a pass, and on its first page notes what they have to offer.
function backorders.note_supply(cover)
  local skus, supply = {}, {}
  for sku in pairs(cover.claimed) do
    skus[#skus + 1] = { sku = sku }
  end
  stock.load(skus)
  for sku in pairs(cover.supply and NONE or cover.claimed) do
    local record, at = stock.get(sku), {}
    for code, level in pairs(record.levels) do
      at[code] = level.on_hand > level.reserved and level.on_hand - level.reserved or nil
    end
    supply[sku] = { total = stock.unallocated(record), at = at }
  end
  cover.supply = cover.supply or supply
end

local function budget(cover, sku)
  local units, supply = stock.unallocated(stock.get(sku)), cover.supply[sku]
  return supply and math.min(units, supply.total) - cover.claimed[sku] or units
end

function backorders.is_spent(cover)
  for sku in pairs(cover.claimed) do
    if budget(cover, sku) > 0 then
      return false
    end
  end
  return true
end

local function offered(cover, parts)
  local items = {}
  stock.load(parts)
  for _, part in ipairs(parts) do
    local record, supply = stock.get(part.sku), cover.supply[part.sku]
    local item = pool.item(record, budget(cover, part.sku))
    for code, level in pairs(supply and record.levels or NONE) do
      local later = level.on_hand - level.reserved - (supply.at[code] or 0)
      item.taken[code] = later > 0 and later or nil
    end
    items[part.sku] = item
  end
  return items
end

-- An unsplit order stays where it is.
local function sources(order)
  for _, line in ipairs(order.split == false and order.lines or NONE) do
    if line.allocations then
      return store.sources({ line.allocations[1].location })
    end
  end
  return store.sources(order.locations)
end

local function needs_other_queues(cover, place)
  local parts = backorders.bearing(place)
  stock.load(parts)
  for _, part in ipairs(parts) do
    if not cover.claimed[part.sku] and backorders.has_rivals(part) then
      return true
    end
  end
  return false
end

local function allocate(place, allocations)
  local order, line, waiting = place.order, place.line, lines.first(place.line.waiting, math.huge)
  waiting[place.at].quantity = waiting[place.at].quantity - lines.sum(allocations)
  if waiting[place.at].quantity == 0 then
    table.remove(waiting, place.at)
  end
  local merged = lines.merged(line.allocations, allocations)
  order.lines[place.index] = lines.set_holding(lines.copy(line), merged, waiting)
  local cause = { order_id = order.order_id, actor = "backorders" }
  holdings.change({ line }, { order.lines[place.index] }, "cover", cause)
  orders.changed(order, "amended")
end

-- Covers what it can, and claims the rest. Gives false if other queues must be merged in first.
function backorders.serve(cover, place)
  local parts, wanted = lines.parts(place.line), place.line.waiting[place.at].quantity
  local allocations = pool.place(offered(cover, parts), parts, wanted, sources(place.order))
  allocations = place.order.split == false and { allocations[1] } or allocations
  if allocations[1] then
    if needs_other_queues(cover, place) then
      return false
    end
    allocate(place, allocations)
    cover.served = true
  end
  for _, part in ipairs(parts) do
    local supply = cover.supply[part.sku]
    if supply then
      for _, given in ipairs(allocations) do
        local units = given.quantity * part.quantity
        supply.total, supply.at[given.location] =
          supply.total - units, supply.at[given.location] - units
      end
      local unserved = (wanted - lines.sum(allocations)) * part.quantity
      cover.claimed[part.sku] = cover.claimed[part.sku] + unserved
    end
  end
  return true
end

return backorders
