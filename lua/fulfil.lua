#!lua
-- Ship some or all of a confirmed order, which lowers on hand and reserved together.
-- Refuses, first match wins: not_found, id_reused, lock_lost, locked, not_confirmed,
-- exceeds_reserved
local allocation = require("lib.allocation")
local batch = require("lib.batch")
local check = require("lib.check")
local locks = require("lib.locks")
local operations = require("lib.operations")
local orders = require("lib.orders")
local outcome = require("lib.outcome")
local stock = require("lib.stock")

local shape = {
  order_id = check.text,
  id = check.text,
  operation = check.text,
  fingerprint = check.text,
  lines = check.optional(check.order_lines),
  lock_token = check.optional(check.text),
  actor = check.text,
}

-- The quantity to ship by SKU, and the lines that ask for more than is left.
local function quantities(request, order)
  local remaining = {}
  for _, line in ipairs(order.lines) do
    remaining[line.sku] = orders.unshipped(line)
  end
  if not request.lines then
    return remaining, {}
  end
  local wanted, excess = {}, {}
  for _, line in ipairs(request.lines) do
    local left = remaining[line.sku] or 0
    wanted[line.sku] = line.quantity
    if line.quantity > left then
      excess[#excess + 1] = { sku = line.sku, requested = line.quantity, remaining = left }
    end
  end
  return wanted, excess
end

local function fulfil(request, order)
  local seen, reused = operations.seen(request)
  if seen then
    return reused or orders.unchanged(order)
  end
  local refusal = locks.refusal(order, request.lock_token)
  if refusal then
    return refusal
  elseif order.state == "fulfilled" then
    return outcome.refuse("exceeds_reserved", { detail = "The whole order has shipped." })
  elseif order.state ~= "confirmed" then
    return outcome.refuse("not_confirmed", { state = order.state })
  end
  local wanted, excess = quantities(request, order)
  if #excess > 0 then
    return outcome.refuse("exceeds_reserved", { lines = excess })
  end
  stock.load(order.lines)
  -- Nothing below may refuse.
  local complete = true
  for _, line in ipairs(order.lines) do
    local quantity = wanted[line.sku] or 0
    if quantity > 0 then
      allocation.ship(line, quantity, request)
      line.fulfilled = (line.fulfilled or 0) + quantity
    end
    complete = complete and orders.unshipped(line) == 0
  end
  order.state = complete and "fulfilled" or "confirmed"
  operations.remember(request)
  return orders.changed(order, "shipped", true)
end

return batch.run(shape, orders.existing(fulfil))
