-- What follows from a request's changes to stock: events, alerts, and backorders to cover.
local availability = require("lib.stock.availability")
local digits = require("lib.journal.digits")
local edits = require("lib.stock.edits")
local entry = require("lib.journal.entry")
local stock = require("lib.stock.stock")
local store = require("lib.stock.store")

local consequences = {}

-- The touches whose figures this call has worked out. Only one with a `spare` can be low.
local judged = {}

local function alert(type, touch, location)
  entry.alert({
    type = type,
    sku = touch.sku,
    stock = digits.exact(touch.available) or cjson.null,
    threshold = touch.record.policy.low_stock_threshold,
    location = location,
  })
end

-- Whether backorders have yet to be offered stock that the figure includes.
local function is_covering(record)
  for _, part in ipairs(record.policy.components or {}) do
    if stock.get(part.sku).cover then
      return true
    end
  end
  return record.cover ~= nil
end

-- One alert for each line crossed since the last alert, so that none repeats. Good news waits until
-- backorders have had their turn, since they may take all that came.
local function raise_alerts(touch)
  local record, available = touch.record, touch.available
  local low = touch.spare and available < record.policy.low_stock_threshold or nil
  local out = available and available <= 0 or nil
  if (record.low and not low or record.out and not out) and is_covering(record) then
    low, out = low or touch.spare and record.low, out or record.out
  end
  if low ~= record.low or out ~= record.out then
    if not touch.silent then
      if record.out and not out then
        alert("stock.back_in", touch)
      end
      if low ~= record.low and touch.spare then
        alert(low and "stock.low" or "stock.recovered", touch)
      end
      if out and not record.out then
        alert("stock.out", touch)
      end
    end
    record.low, record.out = low, out
    edits.save(touch.sku, record)
  end
  if touch.shortened and stock.is_counted(record) then
    for _, location in ipairs(touch.shortened) do
      if stock.free(record, location) < 0 then
        alert("stock.short", touch, location)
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
    if not touch.judged then
      judged[#judged + 1], touch.judged = touch, true
    end
    if touch.loosened and record.backordered and stock.unallocated(record) > 0 then
      -- A pass that started afresh each time would never reach the end of a long queue.
      if record.cover then
        record.cover.again = true
      else
        record.cover = { pass = store.ticket(), after = 0, claimed = { [touch.sku] = 0 } }
      end
      to_cover = true
      edits.save(touch.sku, record)
    end
    if record.freed then
      record.freed = record.cover and record.freed
      edits.save(touch.sku, record)
    end
    touch.available, touch.spare = availability.figure(record)
    raise_alerts(touch)
  end
  edits.untouch()
  return to_cover
end

-- The ledger finds the levels that are low or out by these marks.
local function mark_levels(touch)
  local record, spare, at = touch.record, touch.spare, availability.at
  local threshold = record.policy.low_stock_threshold
  for code, level in next, record.levels do
    local units = spare and at(record, code, spare)
    local low, out = units and units < threshold or nil, units == 0 or nil
    if low ~= level.low or out ~= level.out then
      level.low, level.out = low, out
      entry.level(touch.sku, code, level)
    end
  end
end

-- A kit is looked at whenever a part moves, so it remembers its figure, and repeats none.
local function announce(touch)
  local record, figure = touch.record, touch.available or false
  if figure ~= record.announced then
    entry.stock_event(touch.sku, figure)
  end
  local kept
  if record.policy.components then
    kept = figure
  end
  if kept ~= record.announced then
    record.announced = kept
    edits.save(touch.sku, record)
  end
end

-- Called after the last request: one stock.changed for each SKU, however often it moved.
function consequences.of_call()
  local parts
  for index = 1, #judged do
    if judged[index].record.kits then
      parts = parts or {}
      parts[#parts + 1] = judged[index]
    end
  end
  if parts then
    for _, touch in ipairs(judged) do
      if touch.record.policy.components then -- A later request may have changed a part.
        edits.touch(touch.sku)
      end
    end
    require("lib.stock.kits").follow(parts)
    consequences.of_request()
  end
  for index = 1, #judged do
    mark_levels(judged[index])
    announce(judged[index])
  end
end

return consequences
