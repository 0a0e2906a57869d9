#!lua
-- Adopt recalled SKUs and their parts into Redis, and change nothing. Like every write it finds a
-- stale Redis and brings back uncommitted entries, which is all it does for an empty list.
local batch = require("lib.journal.batch")
local check = require("lib.check")
local limits = require("lib.limits")
local outcome = require("lib.outcome")
local stock = require("lib.stock.stock")

local shape = { lines = check.list(check.object({ sku = check.text }), limits.LINES) }

return batch.run(shape, function(request)
  stock.load(request.lines)
  for _, line in ipairs(request.lines) do
    local record = stock.get(line.sku)
    for _, part in ipairs(record and record.policy.components or {}) do
      stock.peek(part.sku)
    end
  end
  return outcome.of({})
end)
