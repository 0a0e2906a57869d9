#!lua
-- Record a return, and put the goods back on a shelf unless told not to. Locks do not stop it.
-- Without `location` they go back to where they shipped from.
-- Refuses, first match wins: not_found, id_reused, invalid_request (it happened in the future),
-- unknown_location, exceeds_fulfilled, invalid_request (which location?), too_large, not_stocked,
-- invalid_request (a level would overflow)
local batch = require("lib.journal.batch")
local check = require("lib.check")
local edits = require("lib.stock.edits")
local operations = require("lib.journal.operations")
local orders = require("lib.orders.orders")
local outcome = require("lib.outcome")
local past = require("lib.stock.past")
local returns = require("lib.orders.returns")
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
  location = check.optional(check.text),
  happened_ms = check.optional(check.whole),
  actor = check.text,
}

-- The changes to the shelves, or nil and a refusal.
local function changes_of(request, items)
  local changes, in_doubt = returns.changes(items, request.location)
  if in_doubt then
    local reason = "required, since " .. in_doubt .. " is not known to have left one location"
    return nil, outcome.invalid("location", reason)
  end
  local too_large = stock.changes_refusal(changes)
  if too_large then
    return nil, too_large
  end
  past.less_counted(changes, request.happened_ms)
  return changes, stock_operation.kit_refusal(changes) or stock_operation.bounds_refusal(changes)
end

local function take_back(request, order)
  local earlier, reused = operations.earlier(request)
  if earlier then
    return reused or orders.unchanged(order)
  end
  local lines_after, items, excess = returns.unpack(order.lines, request.lines)
  local changes
  local refusal = past.refusal(request.happened_ms, "happened_at")
    or store.location_refusal({ request.location })
    or excess[1] and outcome.refuse("exceeds_fulfilled", { lines = excess })
  if not refusal then
    request.happened_ms = past.moment(request.happened_ms)
    changes, refusal = changes_of(request, request.restock and items or {})
  end
  if refusal then
    return refusal
  end
  -- Nothing below may refuse.
  for _, change in ipairs(changes) do
    edits.shelve(change, "return", request)
  end
  order.lines = lines_after
  operations.remember(request)
  return orders.changed(order, "returned", true)
end

return batch.run(shape, orders.existing(take_back))
