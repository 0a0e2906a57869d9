#!lua
-- Move unreserved units between two locations. With `happened_ms` it reports a fact, so it may take
-- units that have been reserved.
-- Refuses as lib.stock.stock_operation does, and insufficient_stock.
local check = require("lib.check")
local outcome = require("lib.outcome")
local past = require("lib.stock.past")
local stock = require("lib.stock.stock")
local stock_operation = require("lib.stock.stock_operation")

local function changes_of(request)
  local changes, shortages = {}, {}
  for _, line in ipairs(request.lines) do
    local record = stock.get(line.sku)
    local free = request.happened_ms and stock.level(record, request.from).on_hand
      or math.max(0, stock.free(record, request.from))
    if free < line.quantity and not past.is_counted(record, request.from, request.happened_ms) then
      shortages[#shortages + 1] = { sku = line.sku, requested = line.quantity, available = free }
    end
    changes[#changes + 1] = { sku = line.sku, location = request.from, delta = -line.quantity }
    changes[#changes + 1] = { sku = line.sku, location = request.to, delta = line.quantity }
  end
  if shortages[1] then
    return nil, outcome.refuse("insufficient_stock", { shortages = shortages })
  end
  return past.less_counted(changes, request.happened_ms)
end

return stock_operation.run({
  kind = "transfer",
  shape = { from = check.text, to = check.text, lines = check.order_lines },
  changes = changes_of,
})
