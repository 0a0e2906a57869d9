#!lua
-- Adopt the first of some SKUs and their parts into Redis, and change nothing. Like every write it
-- finds a stale Redis and brings back uncommitted entries, which is all it does for an empty list.
local batch = require("lib.journal.batch")
local check = require("lib.check")
local limits = require("lib.limits")
local outcome = require("lib.outcome")
local stock = require("lib.stock.stock")

local shape = { lines = check.list(check.object({ sku = check.text }), limits.LINES) }

return batch.run(shape, function(request)
  stock.load_some(request.lines)
  return outcome.of({})
end)
