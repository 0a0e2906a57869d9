-- A SKU's record. This reads it, and lib.stock.edits changes it.
--   policy        low_stock_threshold, and whatever else differs from its default
--   levels        { [location] = { on_hand, reserved, counted_ms?, shortfall?, low?, out? } }.
--                 `shortfall` is how far below zero later movements would have taken the last count
--   backordered?  units that are reserved, and have no location yet
--   low?, out?    what the last alerts said
--   announced?    the figure of the last stock.changed, where a repeat of it is to be left out
--   from_available?  { [location] = counted_ms } of counts that were an available figure plus the
--                 paid units that were not known to have left
--   cover?        how far arriving stock has been offered to the backorders (see cover.lua)
--   kits?, kit_skus?, kit_pass?  the kits that it is a part of (see lib.stock.kits)
local entry = require("lib.journal.entry")
local records = require("lib.journal.records")
local store = require("lib.stock.store")

local by_sku = {}
local stock = { by_sku = by_sku }

local next = next
local EMPTY, NO_PARTS = { on_hand = 0, reserved = 0 }, {}
local PLAIN_POLICIES =
  { low_stock_threshold = true, safety_stock = true, backorder_limit = true, name = true }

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

-- Makes sure that the lines' SKUs are loaded, and the parts of those that are kits.
function stock.load_with_parts(lines)
  local parts = {}
  stock.load(lines)
  for _, line in ipairs(lines) do
    local record = by_sku[line.sku]
    for _, part in ipairs(record and record.policy.components or NO_PARTS) do
      parts[#parts + 1] = part
    end
  end
  stock.load(parts)
end

-- Whether it has counts of its own to sell from: kits and untracked SKUs do not.
function stock.is_counted(record)
  return not record.policy.components and record.policy.tracked ~= false
end

-- Whether it sells by its counts alone. A policy that is not known to leave that so rules it out.
function stock.is_plain(record)
  for field in next, record.policy do
    if not PLAIN_POLICIES[field] then
      return false
    end
  end
  return true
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

-- Units over all sellable locations that no order and no safety stock has a claim on.
function stock.spare(record)
  local spare = 0 - (record.policy.safety_stock or 0) - (record.backordered or 0)
  local locations = store.by_code()
  for code, level in next, record.levels do
    if locations[code].sellable then
      spare = spare + level.on_hand - level.reserved
    end
  end
  return spare
end

-- What could be given to backorders.
function stock.unallocated(record)
  return stock.spare(record) + (record.backordered or 0)
end

return stock
