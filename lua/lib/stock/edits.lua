-- Changes SKUs' records. Counts change only in edits.move, so that every unit has a movement.
local entry = require("lib.journal.entry")
local limits = require("lib.limits")
local records = require("lib.journal.records")
local stock = require("lib.stock.stock")

-- The SKUs that the present request has changed, for lib.stock.consequences. Each is { sku, record,
-- silent, loosened, shortened }: it is new; it may cover a backorder; locations that fell short.
local touched, touches = {}, {}
local edits = { touched = touched }

local function touch_of(sku)
  local touch = touches[sku]
  if not touch then
    touch =
      { sku = sku, record = stock.get(sku), listed = false, available = false, judged = false }
    touches[sku] = touch
    records.put_resident("s:" .. sku, touch.record)
  end
  if not touch.listed then
    touched[#touched + 1], touch.listed = touch, true
  end
  return touch
end
edits.touch = touch_of

function edits.untouch()
  for index = #touched, 1, -1 do
    local touch = touched[index]
    touch.listed, touched[index] = false, nil
    if stock.supplies[touch.record] then
      stock.supplies[touch.record] = nil
    end
    if touch.silent or touch.loosened or touch.shortened then
      touch.silent, touch.loosened, touch.shortened = false, false, false
    end
  end
end

-- Journals all of the record but its levels, as it stands now.
function edits.save(sku, record)
  local kept = {}
  for field, value in pairs(record) do
    kept[field] = value
  end
  kept.levels = nil
  records.put_resident("s:" .. sku, record)
  entry.set("skus", sku, { sku = sku, record = kept })
end

-- The record that a new SKU starts with.
function edits.blank()
  return { policy = { low_stock_threshold = limits.DEFAULT_THRESHOLD }, levels = {} }
end

function edits.create(sku)
  local record = edits.blank()
  stock.by_sku[sku] = record
  touch_of(sku).silent = true
  edits.save(sku, record)
  return record
end

local function level_to_edit(sku, record, location)
  local level = record.levels[location]
  if not level then
    level = { on_hand = 0, reserved = 0 }
    record.levels[location] = level
  end
  entry.level(sku, location, level)
  return level
end

-- With no location, the units are backordered. entry.movement describes the last two.
function edits.move(sku, location, on_hand_delta, reserved_delta, kind, cause, reported)
  local touch = touch_of(sku)
  local record = touch.record
  if on_hand_delta > reserved_delta and kind ~= "cover" then
    touch.loosened = true
  end
  if location then
    local level = level_to_edit(sku, record, location)
    local on_hand, reserved = level.on_hand + on_hand_delta, level.reserved + reserved_delta
    if on_hand < reserved and level.on_hand >= level.reserved then
      touch.shortened = touch.shortened or {}
      table.insert(touch.shortened, location)
    end
    level.on_hand, level.reserved = on_hand, reserved
    if record.backordered and (on_hand_delta > reserved_delta or kind == "cover") then
      record.freed = record.freed or {}
      record.freed[location] =
        math.max(0, (record.freed[location] or 0) + on_hand_delta - reserved_delta)
    end
  else
    local backordered = (record.backordered or 0) + reserved_delta
    record.backordered = backordered > 0 and backordered or nil
    record.cover = record.backordered and record.cover
    edits.save(sku, record)
  end
  entry.movement(sku, location, kind, on_hand_delta, reserved_delta, cause, reported)
end

-- Changes what is on hand: { sku, location, delta, reported?, counted_ms?, shortfall? }.
function edits.shelve(change, kind, cause)
  local sku, location = change.sku, change.location
  if change.delta ~= 0 or change.reported then
    edits.move(sku, location, change.delta, 0, kind, cause, change.reported)
  end
  if change.shortfall then
    local record = stock.get(sku)
    if not record.levels[location] then
      touch_of(sku) -- The new level may be low or out.
    end
    local level = level_to_edit(sku, record, location)
    level.counted_ms = change.counted_ms or level.counted_ms
    level.shortfall = change.shortfall > 0 and change.shortfall or nil
    records.put_resident("s:" .. sku, record)
  end
end

return edits
