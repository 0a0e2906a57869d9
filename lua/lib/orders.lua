-- An order's record: { order_id, state, version, fingerprint, customer_id?, created_ms,
--   expires_ms?, ttl_ms, confirmed_from?, fence?, lock?, lines = { { sku, quantity, fulfilled?,
--   allocations? } } }
local entry = require("lib.entry")
local outcome = require("lib.outcome")
local records = require("lib.records")

local orders = {}

function orders.get(order_id)
  local order = records.get("o:" .. order_id)
  entry.work = entry.work + (order and #order.lines or 0)
  return order
end

-- Wraps a rule about an existing order, and refuses with not_found when there is none.
function orders.existing(decide)
  return function(request)
    local order = orders.get(request.order_id)
    if not order then
      local detail = "There is no reservation for the order " .. request.order_id .. "."
      return outcome.refuse("not_found", { detail = detail })
    end
    return decide(request, order)
  end
end

-- Stores the record as it is, and gives its JSON.
function orders.put(order)
  local json = records.put_passing("o:" .. order.order_id, order)
  entry.set("orders", order.order_id, json)
  return json
end

-- The outcome of a request that changed the reservation, which raises `event` if there is one.
function orders.changed(order, event, created)
  if event then
    entry.add("events", { type = "reservation." .. event, order_id = order.order_id })
  end
  order.version = order.version + 1
  return outcome.order(orders.put(order), created)
end

-- The outcome of a request that had nothing left to do.
function orders.unchanged(order)
  return outcome.order(cjson.encode(order))
end

function orders.unshipped(line)
  return line.quantity - (line.fulfilled or 0)
end

-- Keeps stale messages from a paid order. Refuses: already_confirmed, wrong_state.
function orders.state_refusal(order, if_state)
  if order.state == "confirmed" and if_state ~= "confirmed" then
    return outcome.refuse("already_confirmed", { state = order.state })
  elseif if_state and order.state ~= if_state then
    return outcome.refuse("wrong_state", { state = order.state })
  end
  return nil
end

return orders
