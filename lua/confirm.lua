#!lua
-- Mark an order as paid. An expired one takes its stock again.
-- Refuses, first match wins: not_found, reservation_released, version_conflict, insufficient_stock
local allocation = require("lib.allocation")
local batch = require("lib.batch")
local check = require("lib.check")
local orders = require("lib.orders")
local outcome = require("lib.outcome")

local shape = {
  order_id = check.text,
  expected_version = check.optional(check.positive),
  actor = check.text,
}

local function confirm(request, order)
  if order.state == "released" then
    return outcome.refuse("reservation_released")
  end
  -- A repeat still expects the version that the first one confirmed.
  local expected = request.expected_version
  if expected and expected ~= order.version and expected ~= order.confirmed_from then
    return outcome.refuse("version_conflict", { version = order.version })
  end
  if order.state == "confirmed" or order.state == "fulfilled" then
    return orders.unchanged(order)
  end
  if order.state == "expired" then
    local refusal = allocation.refusal(order.lines)
    if refusal then
      return refusal
    end
    -- Nothing below may refuse.
    allocation.take(order.lines, request)
  end
  order.state, order.expires_ms, order.confirmed_from = "confirmed", nil, order.version
  return orders.changed(order, "confirmed")
end

return batch.run(shape, orders.existing(confirm))
