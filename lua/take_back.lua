#!lua
-- Record a return, and put the goods back on a shelf unless told not to. Locks do not stop it.
-- Refuses, first match wins: not_found, id_reused, unknown_location, exceeds_fulfilled,
-- not_stocked, invalid_request (a level would overflow)
local batch = require("lib.journal.batch")
local check = require("lib.check")
local edits = require("lib.stock.edits")
local lines = require("lib.orders.lines")
local operations = require("lib.journal.operations")
local orders = require("lib.orders.orders")
local outcome = require("lib.outcome")
local stock = require("lib.stock.stock")
local stock_operation = require("lib.stock.stock_operation")
local store = require("lib.stock.store")

local shape = {
  order_id = check.text,
  id = check.text,
  operation = check.text,
  fingerprint = check.text,
  lines = check.order_lines,
  restock = check.flag,
  location = check.text,
  actor = check.text,
}

local function returnable(line)
  return (line.fulfilled or 0) - (line.returned or 0)
end

-- By the recipe on the order, which is what was shipped.
local function shelved(order, wanted, location)
  local changes, by_sku = {}, {}
  for _, line in ipairs(order.lines) do
    for _, part in ipairs(wanted[line.sku] and lines.parts(line) or {}) do
      if not by_sku[part.sku] then
        by_sku[part.sku] = { sku = part.sku, location = location, delta = 0 }
        changes[#changes + 1] = by_sku[part.sku]
      end
      by_sku[part.sku].delta = by_sku[part.sku].delta + wanted[line.sku] * part.quantity
    end
  end
  return changes
end

local function take_back(request, order)
  local earlier, reused = operations.earlier(request)
  if earlier then
    return reused or orders.unchanged(order)
  end
  local wanted, excess = lines.wanted(order.lines, request.lines, returnable)
  local changes = request.restock and shelved(order, wanted, request.location) or {}
  stock.load(changes)
  local refusal = store.location_refusal({ request.location })
    or excess[1] and outcome.refuse("exceeds_fulfilled", { lines = excess })
    or stock_operation.kit_refusal(changes)
    or stock_operation.bounds_refusal(changes)
  if refusal then
    return refusal
  end
  -- Nothing below may refuse.
  for _, change in ipairs(changes) do
    edits.move(change.sku, change.location, change.delta, 0, "return", request)
  end
  for _, line in ipairs(order.lines) do
    line.returned = wanted[line.sku] and (line.returned or 0) + wanted[line.sku] or line.returned
  end
  operations.remember(request)
  return orders.changed(order, "returned", true)
end

return batch.run(shape, orders.existing(take_back))
