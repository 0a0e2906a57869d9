#!lua
-- Look again at the next kits of parts that have changed. lib.stock.kits describes a part's pass.
-- Each of `pages` is { sku, number, kits }: the ledger's next kits of that part, as of that number.
-- One whose pass has moved on is passed over.
local batch = require("lib.journal.batch")
local check = require("lib.check")
local edits = require("lib.stock.edits")
local kits = require("lib.stock.kits")
local limits = require("lib.limits")
local outcome = require("lib.outcome")
local stock = require("lib.stock.stock")
local store = require("lib.stock.store")

local page =
  { sku = check.text, number = check.positive, kits = check.list(check.text, limits.KIT_PAGE) }
local shape = { pages = check.list(check.object(page), limits.KIT_PAGE) }

return batch.run(shape, function(request)
  local due = {}
  stock.load(request.pages)
  for _, next_page in ipairs(request.pages) do
    local record, skus = stock.get(next_page.sku), next_page.kits
    local pass = record and record.kit_pass
    if pass and pass.number == next_page.number then
      for _, sku in ipairs(skus) do
        due[#due + 1] = { sku = sku }
      end
      local left = skus[1] and pass.left - #skus or 0
      -- The new number sends the part to the back of the queue.
      record.kit_pass = left > 0 and { number = store.ticket(), after = skus[#skus], left = left }
        or nil
      edits.save(next_page.sku, record)
    end
  end
  kits.look_at(due)
  return outcome.of({})
end)
