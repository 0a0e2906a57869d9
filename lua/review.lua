#!lua
-- After a location has changed, look again at the next SKUs that it stocks: their figures may have
-- changed, or they may cover backorders. The store's settings say how far this has come. A review
-- that names no locations is of every SKU.
-- Does nothing unless `pass` and `after` are where it stands.
local batch = require("lib.journal.batch")
local check = require("lib.check")
local edits = require("lib.stock.edits")
local limits = require("lib.limits")
local outcome = require("lib.outcome")
local stock = require("lib.stock.stock")
local store = require("lib.stock.store")

local shape = {
  pass = check.positive,
  after = check.string,
  lines = check.list(check.object({ sku = check.text }), limits.LINES),
}

return batch.run(shape, function(request)
  local count = stock.load_some(request.lines)
  local review = store.get().settings.review
  if review and review.pass == request.pass and review.after == request.after then
    for index = 1, count do
      review.after = request.lines[index].sku
      edits.touch(review.after).loosened = true
    end
    store.edit_settings().review = request.lines[1] and review
  end
  return outcome.of({})
end)
