-- Limits per customer. Nothing is counted until a limited SKU is ordered. Then the ledger's orders
-- of that customer are recalled, and those that have changed since are laid over them.
local entry = require("lib.journal.entry")
local limits = require("lib.limits")
local lines = require("lib.orders.lines")
local orders = require("lib.orders.orders")
local outcome = require("lib.outcome")
local records = require("lib.journal.records")
local tail = require("lib.journal.tail")

local purchases = {}

local NONE = {}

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

-- Adds to `units` what counts against the order's customer, loose or in kits, of the SKUs it has.
local function add_bought(units, order)
  local stands = order.state ~= "expired" and order.state ~= "released"
  for _, line in ipairs(order.lines) do
    local kept = (stands and line.quantity or line.fulfilled or 0) - (line.returned or 0)
    units[line.sku] = units[line.sku] and units[line.sku] + kept
    for _, part in ipairs(line.components or NONE) do
      units[part.sku] = units[part.sku]
        and units[part.sku] + kept * part.quantity - lines.returned_part(line, part.sku)
    end
  end
  entry.work = entry.work + #order.lines / limits.LEVELS_DECODED_AS_A_LINE
  return units
end

local function none_of(limited)
  local units = {}
  for _, item in ipairs(limited) do
    units[item.sku] = 0
  end
  return units
end

-- What the customer's other orders have of these SKUs, or nil when they are too many to add up.
local function bought_elsewhere(order, limited)
  local name, units = { "c:" .. order.customer_id }, none_of(limited)
  for index, item in ipairs(limited) do
    name[index + 1] = item.sku
  end
  local committed, newer = records.get(table.concat(name, "\t")), recent_orders(order.customer_id)
  if committed and committed.too_many then
    return nil
  end
  for _, other in ipairs(committed and committed.orders or NONE) do
    if other.order_id ~= order.order_id and not newer[other.order_id] then
      add_bought(units, other)
    end
  end
  for order_id, other in pairs(newer) do
    if order_id ~= order.order_id then
      add_bought(units, other)
    end
  end
  return units
end

-- Refuses: too_large, purchase_limit. `limited` is { { sku, limit } }, and `before` the order as
-- it was.
function purchases.refusal(order, before, limited)
  local wanted, had, grown, over = add_bought(none_of(limited), order), none_of(limited), {}, {}
  if before and before.customer_id == order.customer_id then
    add_bought(had, before)
  end
  for _, item in ipairs(limited) do
    grown[#grown + 1] = wanted[item.sku] > had[item.sku] and item or nil
  end
  local elsewhere = grown[1] and order.customer_id and bought_elsewhere(order, grown)
  if grown[1] and order.customer_id and not elsewhere then
    local detail = "The customer's other orders have over %d lines of this order's limited SKUs. "
      .. "Order fewer of them at a time."
    return outcome.refuse("too_large", { detail = detail:format(limits.PURCHASED_LINES) })
  end
  for _, item in ipairs(grown) do
    local units = wanted[item.sku]
    local left = elsewhere and math.max(0, item.limit - elsewhere[item.sku]) or 0
    if units > left then
      over[#over + 1] = { sku = item.sku, limit = item.limit, requested = units, remaining = left }
    end
  end
  return over[1] and outcome.refuse("purchase_limit", { limits = over }) or nil
end

return purchases
