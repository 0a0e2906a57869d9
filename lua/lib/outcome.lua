-- Outcomes, as JSON text, since a later request in the call may change the same record.
-- An order is already text for the journal, so it is wrapped and not encoded again. Encoding even a
-- small record takes Redis about 3 µs, a tenth of all that it spends on an order.
local outcome = {}

function outcome.refuse(code, fields)
  local refusal = fields or {}
  refusal.code = code
  return cjson.encode({ refusal = refusal })
end

function outcome.invalid(field, reason)
  return outcome.refuse("invalid_request", { field = field, reason = reason })
end

function outcome.of(fields)
  return cjson.encode(fields)
end

function outcome.order(json, created)
  return (created and '{"created":true,"order":' or '{"order":') .. json .. "}"
end

-- Adds a number or a flag to an outcome, or to its refusal.
function outcome.with(json, field, value)
  local opening = string.match(json, '^{"refusal":{') or "{"
  local rest = string.sub(json, #opening + 1)
  return opening .. '"' .. field .. '":' .. tostring(value) .. (rest == "}" and "" or ",") .. rest
end

return outcome
