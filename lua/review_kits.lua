#!lua
-- Look again at the next kits of a part that has changed. lib.stock.kits describes its pass.
-- `kits` are the ledger's next, as of the pass's `number`. Does nothing if the pass has moved on.
local batch = require("lib.journal.batch")
local check = require("lib.check")
local edits = require("lib.stock.edits")
local kits = require("lib.stock.kits")
local limits = require("lib.limits")
local outcome = require("lib.outcome")
local stock = require("lib.stock.stock")
local store = require("lib.stock.store")

local shape =
  { sku = check.text, number = check.positive, kits = check.list(check.text, limits.KIT_PAGE) }

return batch.run(shape, function(request)
  stock.load({ request })
  local record, due = stock.get(request.sku), {}
  local pass = record and record.kit_pass
  if not (pass and pass.number == request.number) then
    return outcome.of({})
  end
  for index, sku in ipairs(request.kits) do
    due[index] = { sku = sku }
  end
  local seen = kits.look_at(due)
  local left = seen > 0 and pass.left - seen or 0
  -- The new number sends the part to the back of the queue.
  record.kit_pass = left > 0 and { number = store.ticket(), after = due[seen].sku, left = left }
    or nil
  edits.save(request.sku, record)
  return outcome.of({})
end)
