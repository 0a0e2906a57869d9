-- Limits per customer. Nothing is counted until a limited SKU is ordered. Then the ledger's orders
-- of that customer are recalled, and those that have changed since are laid over them.
local lines = require("lib.orders.lines")
local orders = require("lib.orders.orders")
local outcome = require("lib.outcome")
local records = require("lib.journal.records")
local tail = require("lib.journal.tail")

local purchases = {}

local recent, indexed

local function note(order)
  if order.customer_id then
    recent[order.customer_id] = recent[order.customer_id] or {}
    recent[order.customer_id][order.order_id] = order
  end
end

local function recent_orders(customer_id)
  if not recent then
    recent, indexed = {}, 0
    tail.each_customers_order(note)
  end
  for index = indexed + 1, #orders.saved do
    note(orders.saved[index])
  end
  indexed = #orders.saved
  return recent[customer_id] or {}
end

-- The units of a SKU, loose or in kits, that count against the order's customer.
local function bought(order, sku)
  local stands, total = order.state ~= "expired" and order.state ~= "released", 0
  for _, line in ipairs(order.lines) do
    local units = (stands and line.quantity or line.fulfilled or 0) - (line.returned or 0)
    total = total + (line.sku == sku and units or 0)
    for _, component in ipairs(line.components or {}) do
      if component.sku == sku then
        total = total + units * component.quantity - lines.returned_part(line, sku)
      end
    end
  end
  return total
end

local function bought_elsewhere(order, sku, committed)
  local newer, total = recent_orders(order.customer_id), 0
  for _, other in ipairs(committed and committed.orders or {}) do
    if other.order_id ~= order.order_id and not newer[other.order_id] then
      total = total + bought(other, sku)
    end
  end
  for order_id, other in pairs(newer) do
    total = total + (order_id ~= order.order_id and bought(other, sku) or 0)
  end
  return total
end

-- Refuses: purchase_limit. `limited` is { { sku, limit } }, and `before` the order as it was.
function purchases.refusal(order, before, limited)
  local over, known = {}, true
  for _, item in ipairs(limited) do
    local units = bought(order, item.sku)
    local same_customer = before and before.customer_id == order.customer_id
    if units > (same_customer and bought(before, item.sku) or 0) then
      local left = 0
      if order.customer_id then
        local committed = records.peek("c:" .. order.customer_id .. "\t" .. item.sku)
        known = known and committed ~= nil
        left = math.max(0, item.limit - bought_elsewhere(order, item.sku, committed))
      end
      if units > left then
        over[#over + 1] =
          { sku = item.sku, limit = item.limit, requested = units, remaining = left }
      end
    end
  end
  records.insist(known)
  return over[1] and outcome.refuse("purchase_limit", { limits = over }) or nil
end

return purchases
