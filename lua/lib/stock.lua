-- A SKU's record: { policy, levels, backordered?, low?, out?, cover?, kits? }.
--   policy       low_stock_threshold, and whatever else differs from its default
--   levels       { [location] = { on_hand, reserved, counted_ms? } }
--   backordered  units that are reserved, and have no location yet
--   low, out     what the last alerts said
--   cover        how far arriving stock has been offered to the backorders (see cover.lua)
--   kits         how many kits it is a part of
-- Counts change only in stock.move, so that every unit has a movement.
local entry = require("lib.entry")
local records = require("lib.records")
local store = require("lib.store")

local stock = {}

local DEFAULT_THRESHOLD = 10
local EMPTY = { on_hand = 0, reserved = 0 }

local by_sku = {}
-- The SKUs that the present request has changed, for lib.consequences. Each is { sku, record,
-- silent?, loosened?, shortened? }: it is new; it may cover a backorder; locations that fell short.
local touched, touches = {}, {}

local function peek(sku)
  local record = by_sku[sku]
  if record == nil then
    record = records.peek("s:" .. sku)
    by_sku[sku] = record
  end
  return record
end
stock.peek = peek

function stock.get(sku)
  return by_sku[sku] or records.get("s:" .. sku)
end

-- Makes sure that the lines' SKUs are loaded, and gives those that the store does not have, if any.
function stock.load(lines)
  local unknown
  local known = store.peek() ~= nil
  for _, line in ipairs(lines) do
    local record = peek(line.sku)
    if record == false then
      unknown = unknown or {}
      unknown[#unknown + 1] = line.sku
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
  for code, level in pairs(record.levels) do
    if store.location(code).sellable then
      available = available + level.on_hand - level.reserved
    end
  end
  return available
end

-- What could be given to backorders.
function stock.unallocated(record)
  return stock.available(record) + (record.backordered or 0)
end

function stock.touch(sku, record)
  local touch = touches[sku]
  if not touch then
    touch = { sku = sku, record = record }
    touched[#touched + 1], touches[sku] = touch, touch
    records.put_resident("s:" .. sku, record)
  end
  return touch
end

-- Gives the touched SKUs, or nil, and starts afresh.
function stock.take_touched()
  local taken = touched[1] and touched or nil
  if taken then
    touched, touches = {}, {}
  end
  return taken
end

-- Journals all of the record but its levels, as it stands now.
function stock.save(sku, record)
  local row = { sku = sku }
  for field, value in pairs(record) do
    row[field] = field ~= "levels" and value or nil
  end
  records.put_resident("s:" .. sku, record)
  entry.set("skus", sku, row)
end

function stock.create(sku)
  local record = { policy = { low_stock_threshold = DEFAULT_THRESHOLD }, levels = {} }
  by_sku[sku] = record
  stock.touch(sku, record).silent = true
  stock.save(sku, record)
  return record
end

local function set_level(sku, record, location, on_hand, reserved, counted_ms)
  record.levels[location] = { on_hand = on_hand, reserved = reserved, counted_ms = counted_ms }
  entry.set("levels", sku .. "\t" .. location, { sku, location, on_hand, reserved, counted_ms })
end

function stock.note_count(sku, location, counted_ms)
  local record = stock.get(sku)
  local level = stock.level(record, location)
  records.put_resident("s:" .. sku, record)
  set_level(sku, record, location, level.on_hand, level.reserved, counted_ms)
end

-- With no location, the units are backordered.
-- `cause` is the request: { actor, order_id?, reason?, shipped_ms? }.
function stock.move(sku, location, on_hand_delta, reserved_delta, kind, cause)
  local record = stock.get(sku)
  local touch = stock.touch(sku, record)
  if on_hand_delta > reserved_delta and kind ~= "cover" then
    touch.loosened = true
  end
  if location then
    local old = stock.level(record, location)
    local on_hand, reserved = old.on_hand + on_hand_delta, old.reserved + reserved_delta
    set_level(sku, record, location, on_hand, reserved, old.counted_ms)
    if on_hand < reserved and old.on_hand >= old.reserved then
      touch.shortened = touch.shortened or {}
      table.insert(touch.shortened, location)
    end
  else
    local backordered = (record.backordered or 0) + reserved_delta
    record.backordered = backordered > 0 and backordered or nil
    record.cover = record.backordered and record.cover
    stock.save(sku, record)
  end
  entry.add("movements", {
    sku,
    location or cjson.null,
    kind,
    on_hand_delta,
    reserved_delta,
    cause.order_id or cjson.null,
    cause.reason or cjson.null,
    cause.actor,
    cause.shipped_ms,
  })
end

return stock
