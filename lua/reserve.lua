#!lua
-- Hold every line of an order, or none.
-- KEYS after the first two: the rate limit's window, for each request that has an `attempt`.
-- Refuses, first match wins: reservation_expired or reservation_released (a replay), rate_limited,
-- id_reused, and as lib.orders.allocation does
local allocation = require("lib.orders.allocation")
local batch = require("lib.journal.batch")
local check = require("lib.check")
local entry = require("lib.journal.entry")
local orders = require("lib.orders.orders")
local outcome = require("lib.outcome")

local shape = {
  order_id = check.text,
  lines = check.order_lines,
  ttl_ms = check.positive,
  customer_id = check.optional(check.text),
  attempt = check.optional(check.text),
  locations = check.codes,
  split = check.optional(check.flag),
  confirm = check.optional(check.flag),
  force = check.optional(check.flag),
  fingerprint = check.text,
  actor = check.text,
}

local function replay(order)
  if order.state == "expired" or order.state == "released" then
    return outcome.refuse("reservation_" .. order.state)
  end
  return orders.unchanged(order)
end

local function reserve(request)
  local order = {
    order_id = request.order_id,
    state = request.confirm and "confirmed" or "held",
    version = 0,
    fingerprint = request.fingerprint,
    customer_id = request.customer_id,
    locations = request.locations,
    split = request.split,
    created_ms = entry.now_ms,
    expires_ms = not request.confirm and entry.now_ms + request.ttl_ms or nil,
    ttl_ms = request.ttl_ms,
    lines = request.lines,
  }
  return allocation.take(order, nil, "reserve", request) or orders.changed(order, order.state, true)
end

local last_key = 2

local function limited(request)
  local left, wait_ms
  last_key = last_key + (request.attempt and 1 or 0)
  local order = orders.get(request.order_id)
  local repeated = order and order.fingerprint == request.fingerprint
  if request.attempt then
    left, wait_ms =
      require("lib.orders.attempts").make(KEYS[last_key], not repeated and request.attempt)
  end
  local json = repeated and replay(order)
    or wait_ms and outcome.refuse("rate_limited", { retry_after = math.ceil(wait_ms / 1000) })
    or order and outcome.refuse("id_reused", { id = request.order_id })
    or reserve(request)
  return left and outcome.with(json, "attempts_left", left) or json
end

entry.rest.orders_are_new = true

return batch.run(shape, limited, function()
  return last_key > 2 and require("lib.orders.attempts").write()
end)
