#!lua
-- Ship some or all of a confirmed order, which lowers on hand and reserved together.
-- With `happened_ms` it reports a fact, so a paid order that was released can ship what it gave back.
-- Refuses, first match wins: not_found, id_reused, lock_lost, locked, not_confirmed,
-- invalid_request (shipped in the future), unknown_location, invalid_request (which lines? where?),
-- exceeds_reserved, too_large, insufficient_on_hand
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
  happened_ms = check.optional(check.whole),
  lock_token = check.optional(check.text),
  actor = check.text,
}

local function state_refusal(request, order)
  if order.state == "fulfilled" then
    return outcome.refuse("exceeds_reserved", { detail = "The whole order has shipped." })
  end
  local late_news = order.state == "released" and order.confirmed_ms and request.happened_ms
  return not (order.state == "confirmed" or late_news)
    and outcome.refuse("not_confirmed", { state = order.state })
end

-- A warehouse that names no lines means its own share, or all: when those differ, it must say.
local function share_refusal(request, order)
  local there, elsewhere
  for _, line in ipairs(request.location and not request.lines and order.lines or {}) do
    for _, held in ipairs(shipment.held_by(order, line)) do
      there = there or held.location == request.location
      elsewhere = elsewhere or held.location ~= request.location and held.location
    end
  end
  local reason = "required, since the order is allocated both at %s and at %s"
  return there
    and elsewhere
    and outcome.invalid("lines", reason:format(request.location, elsewhere))
end

-- What is left out of a notice is taken from the order, which may not be as it was then.
local function amendment_refusal(request, order)
  local happened_ms = request.happened_ms or math.huge
  if not request.lines and happened_ms < (order.resized_ms or 0) then
    return outcome.invalid("lines", "required, since the order was amended after `shipped_at`")
  elseif not request.location and happened_ms < (order.moved_ms or 0) then
    return outcome.invalid("location", "required, since the order was moved after `shipped_at`")
  end
  return nil
end

-- The units to ship by SKU, or nil and a refusal.
local function wanted_of(request, order)
  local left, any = {}, false
  for _, line in ipairs(order.lines) do
    local by_allocations = order.state == "released" and lines.parts(line)[1]
    left[line.sku] = by_allocations and lines.sum(line.released) or lines.unshipped(line)
    any = any or left[line.sku] > 0
  end
  if not request.lines then
    local detail = "Nothing that the order gave back is left to ship."
    return any and left, not any and outcome.refuse("exceeds_reserved", { detail = detail })
  end
  local wanted, excess = {}, {}
  for _, line in ipairs(request.lines) do
    local remaining = left[line.sku] or 0
    wanted[line.sku] = line.quantity
    if line.quantity > remaining then
      excess[#excess + 1] = { sku = line.sku, requested = line.quantity, remaining = remaining }
    end
  end
  return wanted, excess[1] and outcome.refuse("exceeds_reserved", { lines = excess })
end

local function fulfil(request, order)
  local earlier, reused = operations.earlier(request)
  if earlier then
    return reused or orders.unchanged(order)
  end
  local wanted, excess = wanted_of(request, order)
  local refusal = locks.refusal(order, request.lock_token)
    or state_refusal(request, order)
    or past.refusal(request.happened_ms, "shipped_at")
    or store.location_refusal({ request.location })
    or share_refusal(request, order)
    or amendment_refusal(request, order)
    or excess
  if refusal then
    return refusal
  end
  request.happened_ms = past.moment(request.happened_ms)
  local parcel, unpackable = shipment.pack(order, wanted, request)
  if not parcel then
    return unpackable
  end
  -- Nothing below may refuse.
  shipment.send(order, parcel, request)
  if order.split == false then
    holdings.reconsider(order)
  end
  if order.state == "confirmed" then
    orders.finish_if_shipped(order)
  end
  operations.remember(request)
  return orders.changed(order, "shipped", true)
end

return batch.run(shape, orders.existing(fulfil))
