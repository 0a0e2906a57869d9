-- The rule for what is available. Every figure that a caller sees comes from here: in Redis, or in
-- a worker that runs this file on the ledger's records (see worker/read.lua).
local digits = require("lib.journal.digits")
local records = require("lib.journal.records")
local stock = require("lib.stock.stock")
local store = require("lib.stock.store")

local availability = {}

local floor, max, min, next = math.floor, math.max, math.min, next

-- How many kits a part would do for, if each takes `quantity`: in all, and by location. Kits share
-- parts, so this is kept until the part changes.
local function supply_of(record, quantity, sources)
  local known = stock.supplies[record]
  if not known or known.sources ~= sources then
    known = { sources = sources, spare = stock.spare(record) }
    stock.supplies[record] = known
  end
  if not known[quantity] then
    local at = {}
    for code, level in next, record.levels do
      local held_back = record.freed and stock.held_back(record, code) or 0
      local free = level.on_hand - level.reserved - held_back
      at[code] = free >= quantity and sources[code] and floor(free / quantity) or nil
    end
    known[quantity] = at
  end
  return floor(known.spare / quantity), known[quantity]
end

-- Each kit comes whole from one location.
local function whole_kits(components, sources)
  local shelves, most, is_known = {}, math.huge, true
  for _, component in ipairs(components) do
    is_known = stock.peek(component.sku) ~= nil and is_known
  end
  records.insist(is_known)
  for _, component in ipairs(components) do
    local record = stock.get(component.sku)
    if record.policy.active == false then
      return 0
    elseif record.policy.tracked ~= false then
      local in_all, at = supply_of(record, component.quantity, sources)
      most, shelves[#shelves + 1] = min(most, in_all), at
    end
  end
  if not shelves[1] then
    return nil
  end
  local on_shelves = 0
  for code, kits in next, shelves[1] do
    for index = 2, #shelves do
      local enough_for = shelves[index][code] or 0
      if enough_for < kits then
        kits = enough_for
      end
    end
    on_shelves = on_shelves + kits
  end
  return max(0, min(most, on_shelves))
end

-- The most that an order could take now from a set of locations, without backorders. Nil for no
-- limit. A SKU that sells from counts of its own gives its stock.spare too.
local function offer(record, sources)
  local policy = record.policy
  if policy.active == false then
    return 0
  elseif policy.components then
    return whole_kits(policy.components, sources)
  elseif policy.tracked == false then
    return nil
  end
  local spare, on_shelves = stock.spare(record), 0
  for code, level in next, record.levels do
    if level.on_hand > level.reserved and sources[code] then
      local held_back = record.freed and stock.held_back(record, code) or 0
      on_shelves = on_shelves + level.on_hand - level.reserved - held_back
    end
  end
  return spare <= 0 and 0 or spare < on_shelves and spare or on_shelves, spare
end
availability.offer = offer

-- How far below zero a SKU stands for units that are backordered or short. Safety stock that is
-- not there is owed to nobody.
local function deficit(record, sources, spare)
  local owed = record.backordered or 0
  local open = 0 - owed
  for code, level in next, record.levels do
    local free = level.on_hand - level.reserved
    open = open + (sources[code] and free or 0)
    owed = owed - (free < 0 and store.sellable[code] and free or 0)
  end
  return max(0 - owed, min(0, spare, open))
end

-- A SKU's `available`: the offer to an order that names no location, but it may be below zero.
-- Gives stock.spare too, as the offer does.
function availability.figure(record)
  local sources = store.source_set(nil)
  local units, spare = offer(record, sources)
  return units == 0 and spare and deficit(record, sources, spare) or units, spare
end

-- The offer to an order that names one location. `spare` is as the figure gave it.
function availability.at(record, code, spare)
  if not spare then
    return offer(record, store.source_set({ code }))
  end
  local level = record.levels[code]
  local units = store.sellable[code] and level.on_hand - level.reserved or 0
  units = record.freed and units - stock.held_back(record, code) or units
  units = spare < units and spare or units
  return units > 0 and units or 0
end

-- A SKU as callers see it: { sku, record, available?, at = { [location] = available } }.
function availability.reading(sku, record)
  local at, available, spare = {}, availability.figure(record)
  for code in next, record.levels do
    at[code] = availability.at(record, code, spare)
  end
  return { sku = sku, record = record, available = digits.exact(available), at = at }
end

return availability
