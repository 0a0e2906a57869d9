-- Alerts: one for each line that a request carries a SKU across.
local entry = require("lib.entry")
local stock = require("lib.stock")

local alerts = {}

local function compare(sku, record, before)
  local after, threshold = stock.available(record), record.low_stock_threshold
  local function alert(type)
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
    if item.before then
      compare(item.sku, item.record, item.before)
    end
  end
  stock.untouch()
end

return alerts
