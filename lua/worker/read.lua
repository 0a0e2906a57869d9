-- What read.lua does in Redis, done in a worker on records that it has from the ledger.
-- Takes the records by name, and gives a function: read(view, skus, first, locations?). That gives
-- a list for the SKUs from `first` on, or for some of them, with each one's reading if `view` is
-- "stock", and otherwise its offer, with -1 for no limit.
local by_name = ...

modules["lib.journal.records"] = require("lib.journal.in_worker")(by_name)

local availability = require("lib.stock.availability")
local entry = require("lib.journal.entry")
local limits = require("lib.limits")
local stock = require("lib.stock.stock")
local store = require("lib.stock.store")

return function(view, skus, first, locations)
  local found, sources, enough = {}, store.source_set(locations), entry.work + limits.WORKER_WORK
  for index = first, #skus do
    local record = stock.get(skus[index])
    stock.load(record.policy.components or { { sku = skus[index] } }) -- Counts the work.
    found[#found + 1] = view == "stock" and availability.reading(skus[index], record)
      or availability.offer(record, sources)
      or -1
    if entry.work >= enough then
      break
    end
  end
  return found
end
