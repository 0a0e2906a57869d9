-- Requests that carry the caller's id take effect once. `request.operation` is that id within its
-- route, and `request.fingerprint` a digest of the content.
local entry = require("lib.entry")
local outcome = require("lib.outcome")
local records = require("lib.records")

local operations = {}

-- Whether this request was done before, and the id_reused refusal if another took its id.
function operations.seen(request)
  local earlier = records.get("p:" .. request.operation)
  if earlier and earlier.fingerprint ~= request.fingerprint then
    return true, outcome.refuse("id_reused", { id = request.id })
  end
  return earlier ~= false, nil
end

function operations.remember(request)
  records.put_passing("p:" .. request.operation, { fingerprint = request.fingerprint })
  entry.add("operations", { key = request.operation, fingerprint = request.fingerprint })
end

return operations
