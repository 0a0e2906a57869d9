#!lua
-- Apply a chunk of an import, once, as lib.stock.importing describes it. It creates the SKUs that
-- are new, and skips kits and conflicts.
-- Refuses, first match wins: id_reused, unknown_location, invalid_request (more than can be counted)
local batch = require("lib.journal.batch")
local check = require("lib.check")
local edits = require("lib.stock.edits")
local importing = require("lib.stock.importing")
local limits = require("lib.limits")
local operations = require("lib.journal.operations")
local outcome = require("lib.outcome")
local past = require("lib.stock.past")
local stock = require("lib.stock.stock")
local stock_operation = require("lib.stock.stock_operation")
local store = require("lib.stock.store")

local shape = {
  id = check.text,
  operation = check.text,
  fingerprint = check.text,
  actor = check.text,
  reason = check.text,
  received = check.flag,
  lines = check.lines({
    sku = check.text,
    location = check.text,
    units = check.optional(check.between(-limits.LEVEL, 2 * limits.LEVEL)),
    expected_on_hand = check.optional(check.between(0, limits.LEVEL)),
    as_of_ms = check.optional(check.whole),
    details = check.optional(check.list(check.object({ field = check.text }), math.huge)),
    has_unshipped = check.optional(check.flag),
  }),
}

local function shelve(change, request)
  local sku = change.sku
  local record = stock.get(sku) or edits.create(sku)
  request.happened_ms = past.moment(change.line.as_of_ms)
  edits.shelve(change, request.received and "restock" or "count", request)
  if change.line.has_unshipped then
    record.from_available = record.from_available or {}
    record.from_available[change.location] = change.counted_ms
    edits.save(sku, record)
  end
end

return batch.run(shape, function(request)
  stock.load(request.lines)
  local earlier, reused = operations.earlier(request)
  if earlier then
    return reused or outcome.of({ imported = earlier.result })
  end
  local codes = {}
  for index, line in ipairs(request.lines) do
    codes[index] = line.location
  end
  local changes, details, result = importing.judge(request)
  local refusal = store.location_refusal(codes) or stock_operation.bounds_refusal(changes)
  if refusal then
    return refusal
  end
  -- Nothing below may refuse.
  for _, change in ipairs(changes) do
    shelve(change, request)
  end
  for _, detail in ipairs(details) do
    local record = edits.touch(detail.sku).record
    record.policy[detail.field] = detail.value
    edits.save(detail.sku, record)
  end
  operations.remember(request, result)
  return outcome.of({ imported = result })
end)
