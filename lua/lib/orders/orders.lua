-- An order's record: { order_id, state, version, lines, created_ms, ttl_ms, expires_ms?,
-- confirmed_ms?, customer_id?, locations?, split?, fence?, lock? }, and what tells a repeat from a
-- new request: `fingerprint` of the reserve, `confirmed_from` a version, and `amended` = { from,
-- fingerprint }. An order that was created paid has no `confirmed_ms` unless it is released.
-- `resized_ms` and `moved_ms` are when a paid order's quantities, and its locations, were last amended.
-- `renewed_ms` is when the deadline was last set, if not at the start.
local entry = require("lib.journal.entry")
local outcome = require("lib.outcome")
local records = require("lib.journal.records")

-- `saved` lists the orders that this call has stored, in order.
local orders = { saved = {} }

local concat, encode, NONE = table.concat, cjson.encode, {}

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

-- What the ledger finds an order by, a line each: its SKUs and their parts; and the locations
-- where it holds units.
local function found_by(order)
  local skus, count, locations, place = {}, 0, nil, nil
  for index = 1, #order.lines do
    local line = order.lines[index]
    local components, allocations = line.components or NONE, line.allocations or NONE
    count = count + 1
    skus[count] = line.sku
    for at = 1, #components do
      count = count + 1
      skus[count] = components[at].sku
    end
    for at = 1, #allocations do
      if allocations[at].location ~= place then
        place = allocations[at].location
        locations = locations or {}
        locations[#locations + 1] = place
      end
    end
  end
  return concat(skus, "\n"), locations and concat(locations, "\n") or ""
end

-- Stores the record as it is, and gives its JSON.
function orders.put(order)
  local name, json = "o:" .. order.order_id, encode(order)
  records.put(name, order)
  orders.saved[#orders.saved + 1] = order
  local skus, locations = found_by(order)
  entry.order(name, order, skus, locations, json)
  return json
end

-- The outcome of a request that changed the reservation, which raises `event` if there is one.
function orders.changed(order, event, created)
  if event then
    entry.order_event(event, order.order_id)
  end
  order.version = order.version + 1
  return outcome.order(orders.put(order), created)
end

-- The outcome of a request that had nothing left to do.
function orders.unchanged(order)
  return outcome.order(encode(order))
end

-- A paid order with nothing left to ship is fulfilled.
function orders.finish_if_shipped(order)
  for _, line in ipairs(order.lines) do
    if require("lib.orders.lines").unshipped(line) > 0 then
      return
    end
  end
  order.state = "fulfilled"
end

-- Keeps stale messages from a paid order.
-- Refuses, first match wins: already_fulfilled, already_confirmed, wrong_state
function orders.state_refusal(order, if_state)
  if order.state == "fulfilled" then
    return outcome.refuse("already_fulfilled")
  elseif order.state == "confirmed" and if_state ~= "confirmed" then
    return outcome.refuse("already_confirmed", { state = order.state })
  elseif if_state and order.state ~= if_state then
    return outcome.refuse("wrong_state", { state = order.state })
  end
  return nil
end

return orders
