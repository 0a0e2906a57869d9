#!lua
-- Lengthen the lease of the token that holds an order's lock.
-- Refuses, first match wins: not_found, lock_lost
local batch = require("lib.journal.batch")
local check = require("lib.check")
local locks = require("lib.orders.locks")
local orders = require("lib.orders.orders")

local shape = { order_id = check.text, token = check.text, ttl_ms = check.positive }

local function extend_lock(request, order)
  return locks.refusal(order, request.token) or locks.renew(order, request.ttl_ms)
end

return batch.run(shape, orders.existing(extend_lock))
