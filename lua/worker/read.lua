-- What read.lua does in Redis, done in a worker on records that it has from the ledger.
-- Takes the call: { view = "stock" or "offer", skus, locations?, records }, with records by name.
-- Gives a list with each SKU's reading, or its offer with -1 for no limit.
local call = ...

modules["lib.journal.records"] = require("lib.journal.in_worker")(call.records)

local availability = require("lib.stock.availability")
local stock = require("lib.stock.stock")
local store = require("lib.stock.store")

local found, sources = {}, store.source_set(call.locations)
for index, sku in ipairs(call.skus) do
  local record = stock.get(sku)
  found[index] = call.view == "stock" and availability.reading(sku, record)
    or availability.offer(record, sources)
    or -1
end
return found
