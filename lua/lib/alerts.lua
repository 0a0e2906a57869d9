-- Alerts: one for each line that a request carries a SKU across.
local entry = require("lib.entry")
local stock = require("lib.stock")

local alerts = {}

local changed, changed_skus = {}, {}

local function compare(sku, record, before)
  local after, threshold = stock.available(record), record.low_stock_threshold
  local function alert(type)
    entry.has_alerts = true
    entry.add("events", { type = type, sku = sku, stock = after, threshold = threshold })
  end
  if before <= 0 and after > 0 then
    alert("stock.back_in")
  end
  if (before < threshold) ~= (after < threshold) then
    alert(after < threshold and "stock.low" or "stock.recovered")
  end
  if before > 0 and after <= 0 then
    alert("stock.out")
  end
end

-- Called after each request. A new SKU has no `before`, and raises nothing.
function alerts.raise()
  if #stock.touched == 0 then
    return
  end
  for _, item in ipairs(stock.touched) do
    if not changed_skus[item.sku] then
      changed[#changed + 1], changed_skus[item.sku] = item, true
    end
    if item.before then
      compare(item.sku, item.record, item.before)
    end
  end
  stock.untouch()
end

-- Called after the last request: one stock.changed for each SKU, however often it moved.
function alerts.summarise()
  for _, item in ipairs(changed) do
    local available = stock.available(item.record)
    entry.add("events", { type = "stock.changed", sku = item.sku, stock = available })
  end
end

return alerts
