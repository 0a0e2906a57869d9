-- What follows from a request's changes to stock: alerts, and backorders to cover.
local edits = require("lib.stock.edits")
local entry = require("lib.journal.entry")
local stock = require("lib.stock.stock")
local store = require("lib.stock.store")

local consequences = {}

local changed = {}

local function alert(type, touch, available, location)
  entry.alert({
    type = type,
    sku = touch.sku,
    stock = available,
    threshold = touch.record.policy.low_stock_threshold,
    location = location,
  })
end

-- One alert for each line crossed since the last alert, so that none repeats.
local function raise_alerts(touch, available)
  local record = touch.record
  local low, out = available < record.policy.low_stock_threshold or nil, available <= 0 or nil
  if low ~= record.low or out ~= record.out then
    if not touch.silent then
      if record.out and not out then
        alert("stock.back_in", touch, available)
      end
      if low ~= record.low then
        alert(low and "stock.low" or "stock.recovered", touch, available)
      end
      if out and not record.out then
        alert("stock.out", touch, available)
      end
    end
    record.low, record.out = low, out
    edits.save(touch.sku, record)
  end
  if touch.shortened then
    for _, location in ipairs(touch.shortened) do
      if stock.free(record, location) < 0 then
        alert("stock.short", touch, available, location)
      end
    end
  end
end

-- Called after each request. True when it left backorders for cover.lua.
function consequences.of_request()
  local touched, to_cover = edits.touched, false
  for index = 1, #touched do
    local touch = touched[index]
    local record = touch.record
    if stock.is_counted(record) then
      changed[#changed + 1] = not touch.available and touch or nil
      touch.available = stock.available(record)
      raise_alerts(touch, touch.available)
      if touch.loosened and record.backordered and stock.unallocated(record) > 0 then
        record.cover = { pass = store.ticket(), after = 0, claimed = { [touch.sku] = 0 } }
        to_cover = true
        edits.save(touch.sku, record)
      end
    end
  end
  edits.untouch()
  return to_cover
end

-- Called after the last request: one stock.changed for each SKU, however often it moved.
function consequences.of_call()
  for index = 1, #changed do
    entry.stock_event(changed[index].sku, changed[index].available)
  end
end

return consequences
