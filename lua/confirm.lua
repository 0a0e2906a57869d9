#!lua
-- Mark an order as paid. An expired one takes its stock again.
-- Refuses, first match wins: not_found, reservation_released, version_conflict, and as
-- lib.orders.allocation does
local allocation = require("lib.orders.allocation")
local batch = require("lib.journal.batch")
local check = require("lib.check")
local entry = require("lib.journal.entry")
local orders = require("lib.orders.orders")
local outcome = require("lib.outcome")

local shape = {
  order_id = check.text,
  expected_version = check.optional(check.positive),
  force = check.optional(check.flag),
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
  local paid, refusal = allocation.revived(order, "confirmed", request)
  if not paid then
    return refusal
  end
  paid.expires_ms, paid.confirmed_ms, paid.confirmed_from = nil, entry.now_ms, order.version
  return orders.changed(paid, "confirmed")
end

return batch.run(shape, orders.existing(confirm))
