-- Outcomes, as JSON text, since a later request in the call may change the same record.
local outcome = {}

function outcome.refuse(code, fields)
  local refusal = fields or {}
  refusal.code = code
  return cjson.encode({ refusal = refusal })
end

function outcome.of(fields)
  return cjson.encode(fields)
end

function outcome.order(json, created)
  return (created and '{"created":true,"order":' or '{"order":') .. json .. "}"
end

return outcome
