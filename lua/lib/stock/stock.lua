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
--   freed?        until that is over, the units that have come free, by location
--   kits?, kit_skus?, kit_pass?  the kits that it is a part of (see lib.stock.kits)
local entry = require("lib.journal.entry")
local limits = require("lib.limits")
local outcome = require("lib.outcome")
local records = require("lib.journal.records")
local store = require("lib.stock.store")

local by_sku = {}
-- `supplies` has what lib.stock.availability has worked out about parts, by record.
local stock = { by_sku = by_sku, supplies = {} }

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

local sizes = {}

-- Adds a record's levels to the call's work, and gives how many they are. It is dearest the first
-- time, when it is decoded. In a store of few locations they are part of a line's work, and count 0.
local function weigh(record)
  if not (record and store.has_many_locations) then
    return 0
  end
  local size = sizes[record]
  if not size then
    size = 0
    for _ in next, record.levels do
      size = size + 1
    end
    sizes[record], entry.work = size, entry.work + size / limits.LEVELS_DECODED_AS_A_LINE
  end
  entry.work = entry.work + size / limits.LEVELS_SUMMED_AS_A_LINE
  return size
end
stock.weigh = weigh

-- Makes sure that the lines' SKUs are loaded. Gives those that the store does not have, if any, and
-- how many levels the rest have. With `most_levels`, it stops once they are more than that.
function stock.load(lines, most_levels)
  local known, levels, unknown = store.peek() ~= nil, 0, nil
  local weighed = store.has_many_locations and {}
  for index = 1, #lines do
    local sku = lines[index].sku
    local record = by_sku[sku] or peek(sku)
    if record == false then
      unknown = unknown or {}
      unknown[#unknown + 1] = sku
    elseif weighed and not weighed[sku] then
      levels, weighed[sku] = levels + weigh(record), true
      if most_levels and levels > most_levels then
        break
      end
    end
    known = known and record ~= nil
  end
  entry.work = entry.work + #lines
  records.insist(known)
  return unknown, levels
end

-- For work that can be split. Loads the first of the lines' SKUs, with the parts of those that are
-- kits, and gives how many: the first, whose parts the rest may share, and a call's work more.
function stock.load_some(lines)
  local known, count, enough = store.peek() ~= nil, 0, nil
  local function load(sku)
    local record = peek(sku)
    known, entry.work = known and record ~= nil, entry.work + 1
    weigh(record)
    return record
  end
  while count < #lines and entry.work < (enough or math.huge) do
    count = count + 1
    local record = load(lines[count].sku)
    for _, part in ipairs(record and record.policy.components or NO_PARTS) do
      load(part.sku)
    end
    enough = enough or entry.work + limits.READ_WORK
  end
  records.insist(known)
  return count
end

-- Refuses: too_large, for a request whose SKUs have this many levels, as stock.load gave them.
function stock.size_refusal(levels)
  local detail = "The request's SKUs have over %d levels in all, which is one for each location "
    .. "that has had each SKU. Send fewer SKUs at a time."
  return levels > limits.LEVELS_READ
    and outcome.refuse("too_large", { detail = detail:format(limits.LEVELS_READ) })
end

-- Loads the SKUs of changes to levels that the caller could send in parts. Refuses: too_large.
function stock.changes_refusal(changes)
  local detail = "The request would change over %d levels. Send fewer `lines` at a time."
  if #changes > limits.LEVELS_CHANGED then
    return outcome.refuse("too_large", { detail = detail:format(limits.LEVELS_CHANGED) })
  end
  return stock.size_refusal(select(2, stock.load(changes, limits.LEVELS_READ)))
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

-- Of what is free at a level, the units that backorders have yet to be offered. stock.spare alone
-- would let stock that they cannot use, such as a shop's, stand in for these.
function stock.held_back(record, location)
  local freed = record.freed and record.freed[location]
  return freed
      and math.max(0, math.min(freed, record.backordered or 0, stock.free(record, location)))
    or 0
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
  local sellable = store.by_code() and store.sellable
  for code, level in next, record.levels do
    if sellable[code] then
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
