-- What import.lua would do, worked out in a worker on records that it has from the ledger.
-- Takes the call: { request, records, now_ms }. Gives the result.
local call = ...

modules["lib.journal.records"] = require("lib.journal.in_worker")(call.records)
require("lib.journal.entry").now_ms = call.now_ms

local _, _, result = require("lib.stock.importing").judge(call.request)
return result
