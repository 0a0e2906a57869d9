#!lua
-- Take an order's lock. The holder's repeat renews it; a new lease raises the fence.
-- Refuses, first match wins: not_found, locked
local batch = require("lib.journal.batch")
local check = require("lib.check")
local locks = require("lib.orders.locks")
local orders = require("lib.orders.orders")
local outcome = require("lib.outcome")

local shape = { order_id = check.text, token = check.text, ttl_ms = check.positive }

local function lock(request, order)
  local holder = locks.holder(order)
  if holder and holder ~= request.token then
    return outcome.refuse("locked")
  end
  -- Nothing below may refuse.
  if not holder then
    order.lock, order.fence = { token = request.token, expires_ms = 0 }, (order.fence or 0) + 1
  end
  return locks.renew(order, request.ttl_ms)
end

return batch.run(shape, orders.existing(lock))
