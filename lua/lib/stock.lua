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
local NULL = cjson.null

local by_sku, touches, level_rows = {}, {}, {}
-- The SKUs that the present request has changed, for lib.consequences. Each is { sku, record,
-- silent, loosened, shortened }: it is new; it may cover a backorder; locations that fell short.
local touched = {}
stock.touched = touched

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
  for index = 1, #lines do
    local line = lines[index]
    local record = by_sku[line.sku] or peek(line.sku)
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

function stock.touch(sku, record)
  local touch = touches[sku]
  if not touch then
    touch = { sku = sku, record = record, listed = false, available = false }
    touches[sku] = touch
    records.put_resident("s:" .. sku, record)
  end
  if not touch.listed then
    touched[#touched + 1], touch.listed = touch, true
  end
  return touch
end

function stock.untouch()
  for index = #touched, 1, -1 do
    local touch = touched[index]
    touch.listed, touched[index] = false, nil
    if touch.silent or touch.loosened or touch.shortened then
      touch.silent, touch.loosened, touch.shortened = false, false, false
    end
  end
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

-- A level to be changed, and its row in the entry, which must be kept equal to it.
local function edit_level(sku, record, location)
  local level = record.levels[location]
  if not level then
    level = { on_hand = 0, reserved = 0 }
    record.levels[location] = level
  end
  local row = level_rows[level]
  if not row then
    row = { sku, location, level.on_hand, level.reserved, level.counted_ms }
    level_rows[level] = row
    entry.add("levels", row)
  end
  return level, row
end

function stock.note_count(sku, location, counted_ms)
  local record = stock.get(sku)
  local level, row = edit_level(sku, record, location)
  level.counted_ms, row[5] = counted_ms, counted_ms
  records.put_resident("s:" .. sku, record)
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
    local level, row = edit_level(sku, record, location)
    local was_short = level.on_hand < level.reserved
    level.on_hand, level.reserved = level.on_hand + on_hand_delta, level.reserved + reserved_delta
    row[3], row[4] = level.on_hand, level.reserved
    if level.on_hand < level.reserved and not was_short then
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
    location or NULL,
    kind,
    on_hand_delta,
    reserved_delta,
    cause.order_id or NULL,
    cause.reason or NULL,
    cause.actor,
    cause.shipped_ms,
  })
end

return stock
