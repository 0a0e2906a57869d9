-- An order's lock is a field of its record, { token, expires_ms }, so it is journalled and
-- outlives Redis. Tokens arrive hashed. A lock is not part of the reservation's version.
-- Its deadline is by the clock of lib.steady.
local orders = require("lib.orders.orders")
local outcome = require("lib.outcome")
local steady = require("lib.steady")

local locks = {}

-- The token that holds the lock now, or nil. A lapsed lock is removed, even by a request that is
-- refused: it must stay lapsed if the clock goes back.
function locks.holder(order)
  if order.lock and order.lock.expires_ms <= steady.now_ms() then
    order.lock = nil
    orders.put(order)
  end
  return order.lock and order.lock.token
end

-- Refuses: lock_lost when a token does not hold the lock, locked when none was given.
function locks.refusal(order, token)
  if locks.holder(order) ~= token then
    return outcome.refuse(token and "lock_lost" or "locked")
  end
  return nil
end

-- Never shortens the lease: a delayed repeat must not take time that the holder counts on.
function locks.renew(order, ttl_ms)
  order.lock.expires_ms = math.max(order.lock.expires_ms, steady.now_ms() + ttl_ms)
  orders.put(order)
  return outcome.of({ fence = order.fence, expires_ms = steady.on_ledger(order.lock.expires_ms) })
end

return locks
