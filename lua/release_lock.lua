#!lua
-- Free an order's lock, only if the token holds it.
-- Refuses: not_found
local batch = require("lib.journal.batch")
local check = require("lib.check")
local locks = require("lib.orders.locks")
local orders = require("lib.orders.orders")
local outcome = require("lib.outcome")

local shape = { order_id = check.text, token = check.text }

local function release_lock(request, order)
  local released = locks.holder(order) == request.token
  if released then
    order.lock = nil
    orders.put(order)
  end
  return outcome.of({ released = released })
end

return batch.run(shape, orders.existing(release_lock))
