#!lua
-- Give an order's unshipped stock back, because its hold expired or it was released.
-- Expiry rechecks the state and the deadline, ignores locks, and does nothing when it is not due.
-- With `early` the deadline is brought forward to now, and the outcome is the order.
-- Release refuses, first match wins: not_found, lock_lost, locked, already_fulfilled,
-- already_confirmed, wrong_state
local batch = require("lib.journal.batch")
local check = require("lib.check")
local entry = require("lib.journal.entry")
local holdings = require("lib.orders.holdings")
local locks = require("lib.orders.locks")
local orders = require("lib.orders.orders")
local outcome = require("lib.outcome")

local shape = {
  order_id = check.text,
  expire = check.flag,
  early = check.optional(check.flag),
  if_state = check.optional(check.text),
  lock_token = check.optional(check.text),
  actor = check.text,
}

local function expire(request, order)
  if order.state ~= "held" or order.expires_ms > entry.now_ms and not request.early then
    return request.early and orders.unchanged(order) or outcome.of({ released = false })
  end
  holdings.give_back(order, "expire", request)
  order.state, order.expires_ms = "expired", math.min(order.expires_ms, entry.now_ms)
  local changed = orders.changed(order, "expired")
  return request.early and changed or outcome.of({ released = true })
end

local function release(request, order)
  if order.state == "released" then
    return orders.unchanged(order)
  end
  local refusal = locks.refusal(order, request.lock_token)
    or orders.state_refusal(order, request.if_state)
  if refusal then
    return refusal
  end
  -- Nothing below may refuse.
  if order.state == "confirmed" then -- News that it had shipped may yet come.
    order.confirmed_ms = order.confirmed_ms or order.created_ms
    for _, line in ipairs(order.lines) do
      line.released = line.allocations
    end
  end
  holdings.give_back(order, "release", request)
  order.state, order.expires_ms = "released", nil
  return orders.changed(order, "released")
end

return batch.run(
  shape,
  orders.existing(function(request, order)
    return (request.expire and expire or release)(request, order)
  end)
)
