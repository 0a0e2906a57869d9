-- Requests that carry the caller's id take effect once. `request.operation` is that id within its
-- route, and `request.fingerprint` a digest of the content.
local outcome = require("lib.outcome")
local records = require("lib.journal.records")

local operations = {}

-- The record of an earlier request with this id, and the id_reused refusal if it was another.
function operations.earlier(request)
  local earlier = records.get("p:" .. request.operation)
  local reused = earlier and earlier.fingerprint ~= request.fingerprint
  return earlier, reused and outcome.refuse("id_reused", { id = request.id }) or nil
end

-- `result` is whatever a repeat must answer and could not work out again.
function operations.remember(request, result)
  local operation = { fingerprint = request.fingerprint, result = result }
  records.save("p:" .. request.operation, operation, true)
end

return operations
