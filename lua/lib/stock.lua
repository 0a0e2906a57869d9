-- A SKU's record: { low_stock_threshold, levels = { [location] = { on_hand, reserved } } }.
-- Counts change only in stock.move, so that every unit has a movement.
local entry = require("lib.entry")
local records = require("lib.records")
local store = require("lib.store")

local stock = {}

local DEFAULT_THRESHOLD = 10
local EMPTY = { on_hand = 0, reserved = 0 }

-- The SKUs that the present request has changed, each as { sku, before }, for lib.alerts.
stock.touched = {}
local touched_skus = {}

function stock.get(sku)
  return records.get("s:" .. sku)
end

-- Makes sure that the lines' SKUs are loaded, and gives those that the store does not have.
function stock.load(lines)
  local unknown, known = {}, store.peek() ~= nil
  for _, line in ipairs(lines) do
    local record = records.peek("s:" .. line.sku)
    if record == false then
      unknown[#unknown + 1] = line.sku
    end
    known = known and record ~= nil
  end
  entry.work = entry.work + #lines
  records.insist(known)
  return unknown
end

function stock.level(record, location)
  return record.levels[location] or EMPTY
end

function stock.free(record, location)
  local level = stock.level(record, location)
  return level.on_hand - level.reserved
end

function stock.available(record)
  local available = 0
  for _, level in pairs(record.levels) do
    available = available + level.on_hand - level.reserved
  end
  return available
end

function stock.reading(sku, record)
  return { sku = sku, available = stock.available(record), record = record }
end

local function touch(sku, record, created)
  if not touched_skus[sku] then
    touched_skus[sku] = true
    local before = not created and stock.available(record) or nil
    stock.touched[#stock.touched + 1] = { sku = sku, record = record, before = before }
    records.put_resident("s:" .. sku, record)
  end
end

function stock.untouch()
  stock.touched, touched_skus = {}, {}
end

function stock.create(sku)
  local record = { low_stock_threshold = DEFAULT_THRESHOLD, levels = {} }
  touch(sku, record, true)
  entry.set("skus", sku, { sku = sku, low_stock_threshold = DEFAULT_THRESHOLD })
  return record
end

-- `cause` is the request: { actor, order_id?, reason? }.
function stock.move(sku, location, on_hand_delta, reserved_delta, kind, cause)
  local record = stock.get(sku)
  touch(sku, record)
  local old = stock.level(record, location)
  local on_hand, reserved = old.on_hand + on_hand_delta, old.reserved + reserved_delta
  record.levels[location] = { on_hand = on_hand, reserved = reserved }
  entry.set("levels", sku .. "\t" .. location, { sku, location, on_hand, reserved })
  entry.add("movements", {
    sku,
    location,
    kind,
    on_hand_delta,
    reserved_delta,
    cause.order_id or cjson.null,
    cause.reason or cjson.null,
    cause.actor,
  })
end

return stock
