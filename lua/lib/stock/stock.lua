-- A SKU's record: { policy, levels, backordered?, low?, out?, cover?, kits? }.
--   policy       low_stock_threshold, and whatever else differs from its default
--   levels       { [location] = { on_hand, reserved, counted_ms? } }
--   backordered  units that are reserved, and have no location yet
--   low, out     what the last alerts said
--   cover        how far arriving stock has been offered to the backorders (see cover.lua)
--   kits         how many kits it is a part of
-- This reads records, and lib.stock.edits changes them.
local entry = require("lib.journal.entry")
local records = require("lib.journal.records")
local store = require("lib.stock.store")

local by_sku = {}
local stock = { by_sku = by_sku }

local next = next
local EMPTY = { on_hand = 0, reserved = 0 }

-- The record, false when there is none, or nil when that is unknown.
local function peek(sku)
  local record = by_sku[sku]
  if record == nil then
    record = records.load_resident("s:" .. sku)
    by_sku[sku] = record
  end
  return record
end
stock.peek = peek

function stock.get(sku)
  local record = by_sku[sku] or peek(sku)
  if record == nil then
    records.insist(false)
  end
  return record
end

-- Makes sure that the lines' SKUs are loaded, and gives those that the store does not have, if any.
function stock.load(lines)
  local unknown
  local known = store.peek() ~= nil
  for index = 1, #lines do
    local sku = lines[index].sku
    local record = by_sku[sku] or peek(sku)
    if record == false then
      unknown = unknown or {}
      unknown[#unknown + 1] = sku
    end
    known = known and record ~= nil
  end
  entry.work = entry.work + #lines
  records.insist(known)
  return unknown
end

-- Whether it has counts of its own to sell from: kits and untracked SKUs do not.
function stock.is_counted(record)
  return not record.policy.components and record.policy.tracked ~= false
end

-- Whether it sells by its counts alone.
function stock.is_plain(record)
  local policy = record.policy
  return not (policy.components or policy.max_per_customer)
    and policy.tracked ~= false
    and policy.active ~= false
end

function stock.level(record, location)
  return record.levels[location] or EMPTY
end

function stock.free(record, location)
  local level = record.levels[location]
  return level and level.on_hand - level.reserved or 0
end

function stock.on_hand(record)
  local total = 0
  for _, level in pairs(record.levels) do
    total = total + level.on_hand
  end
  return total
end

function stock.available(record)
  local available = 0 - (record.policy.safety_stock or 0) - (record.backordered or 0)
  local locations = store.by_code()
  for code, level in next, record.levels do
    if locations[code].sellable then
      available = available + level.on_hand - level.reserved
    end
  end
  return available
end

-- What could be given to backorders.
function stock.unallocated(record)
  return stock.available(record) + (record.backordered or 0)
end

return stock
