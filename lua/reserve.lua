#!lua
-- Hold every line of an order, or none.
-- Refuses, first match wins: id_reused, reservation_expired, reservation_released, unknown_sku,
-- insufficient_stock
local allocation = require("lib.allocation")
local batch = require("lib.batch")
local check = require("lib.check")
local entry = require("lib.entry")
local orders = require("lib.orders")
local outcome = require("lib.outcome")

local shape = {
  order_id = check.text,
  lines = check.order_lines,
  ttl_ms = check.positive,
  customer_id = check.optional(check.text),
  confirm = check.flag,
  fingerprint = check.text,
  actor = check.text,
}

local function replay(request, order)
  if order.fingerprint ~= request.fingerprint then
    return outcome.refuse("id_reused", { id = request.order_id })
  elseif order.state == "expired" or order.state == "released" then
    return outcome.refuse("reservation_" .. order.state)
  end
  return orders.unchanged(order)
end

return batch.run(shape, function(request)
  local order = orders.get(request.order_id)
  if order then
    return replay(request, order)
  end
  local refusal = allocation.refusal(request.lines)
  if refusal then
    return refusal
  end
  -- Nothing below may refuse.
  allocation.take(request.lines, request)
  order = {
    order_id = request.order_id,
    state = request.confirm and "confirmed" or "held",
    version = 0,
    fingerprint = request.fingerprint,
    customer_id = request.customer_id,
    created_ms = entry.now_ms,
    expires_ms = not request.confirm and entry.now_ms + request.ttl_ms or nil,
    ttl_ms = request.ttl_ms,
    lines = request.lines,
  }
  return orders.changed(order, order.state, true)
end)
