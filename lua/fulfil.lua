#!lua
-- Ship some or all of a confirmed order, which lowers on hand and reserved together.
-- Refuses, first match wins: not_found, id_reused, lock_lost, locked, not_confirmed,
-- invalid_request (shipped in the future), unknown_location, exceeds_reserved, insufficient_on_hand
local batch = require("lib.journal.batch")
local check = require("lib.check")
local holdings = require("lib.orders.holdings")
local lines = require("lib.orders.lines")
local locks = require("lib.orders.locks")
local operations = require("lib.journal.operations")
local orders = require("lib.orders.orders")
local outcome = require("lib.outcome")
local past = require("lib.stock.past")
local shipment = require("lib.orders.shipment")
local store = require("lib.stock.store")

local shape = {
  order_id = check.text,
  id = check.text,
  operation = check.text,
  fingerprint = check.text,
  lines = check.optional(check.order_lines),
  location = check.optional(check.text),
  shipped_ms = check.optional(check.whole),
  lock_token = check.optional(check.text),
  actor = check.text,
}

local function state_refusal(order)
  if order.state == "fulfilled" then
    return outcome.refuse("exceeds_reserved", { detail = "The whole order has shipped." })
  end
  return order.state ~= "confirmed" and outcome.refuse("not_confirmed", { state = order.state })
end

local function all_that_remain(order)
  local remaining = {}
  for index, line in ipairs(order.lines) do
    remaining[index] = { sku = line.sku, quantity = lines.unshipped(line) }
  end
  return remaining
end

local function fulfil(request, order)
  local earlier, reused = operations.earlier(request)
  if earlier then
    return reused or orders.unchanged(order)
  end
  local refusal = locks.refusal(order, request.lock_token)
    or state_refusal(order)
    or past.refusal(request.shipped_ms, "shipped_at")
    or store.location_refusal({ request.location })
  if refusal then
    return refusal
  end
  local asked = request.lines or all_that_remain(order)
  local wanted, excess = lines.wanted(order.lines, asked, lines.unshipped)
  if excess[1] then
    return outcome.refuse("exceeds_reserved", { lines = excess })
  end
  request.shipped_ms = request.shipped_ms and past.moment(request.shipped_ms)
  local parcel, shortages = shipment.pack(order, wanted, request)
  if shortages[1] then
    return outcome.refuse("insufficient_on_hand", { shortages = shortages })
  end
  -- Nothing below may refuse.
  shipment.send(order, parcel, request)
  if order.split == false then
    holdings.reconsider(order)
  end
  orders.finish_if_shipped(order)
  operations.remember(request)
  return orders.changed(order, "shipped", true)
end

return batch.run(shape, orders.existing(fulfil))
