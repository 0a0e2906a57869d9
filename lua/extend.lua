#!lua
-- Move a hold's deadline to now + ttl, never earlier. An expired one takes its stock again.
-- Refuses, first match wins: not_found, reservation_released, and as lib.orders.allocation does
local allocation = require("lib.orders.allocation")
local batch = require("lib.journal.batch")
local check = require("lib.check")
local entry = require("lib.journal.entry")
local orders = require("lib.orders.orders")
local outcome = require("lib.outcome")

local shape = { order_id = check.text, ttl_ms = check.positive, actor = check.text }

local function extend(request, order)
  if order.state == "released" then
    return outcome.refuse("reservation_released")
  end
  local expires_ms = entry.now_ms + request.ttl_ms
  if not order.expires_ms or order.state == "held" and order.expires_ms >= expires_ms then
    return orders.unchanged(order)
  end
  local held, refusal = allocation.revived(order, "held", request)
  if not held then
    return refusal
  end
  held.expires_ms, held.renewed_ms = expires_ms, entry.now_ms
  return orders.changed(held, order.state == "expired" and "held")
end

return batch.run(shape, orders.existing(extend))
