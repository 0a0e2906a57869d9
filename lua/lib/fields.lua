-- A change to some fields of a policy or a location. The request has
--   set        the fields that get a value
--   clear      the names of those that are to have none, which means their default
--   expected?  { set, clear }: what these fields must be now
local check = require("lib.check")
local outcome = require("lib.outcome")

local fields = {}

function fields.shape(values)
  local change = { set = check.object(values), clear = check.list(check.text, math.huge) }
  return { set = change.set, clear = change.clear, expected = check.optional(check.object(change)) }
end

-- A copy of `old` with the change made.
function fields.changed(old, request)
  local new = {}
  for _, values in ipairs({ old, request.set }) do
    for field, value in pairs(values) do
      new[field] = value
    end
  end
  for _, field in ipairs(request.clear) do
    new[field] = nil
  end
  return new
end

-- The only lists are recipes, whose order means nothing.
local function is_same(value, other)
  if type(value) ~= "table" or type(other) ~= "table" then
    return value == other
  end
  local quantities = {}
  for _, part in ipairs(other) do
    quantities[part.sku] = part.quantity
  end
  for _, part in ipairs(value) do
    if quantities[part.sku] ~= part.quantity then
      return false
    end
  end
  return #value == #other
end

-- Refuses: policy_conflict, naming in `stale` the fields that are not as expected.
function fields.refusal(present, request, owner)
  if not request.expected then
    return nil
  end
  local stale = {}
  for field, value in pairs(request.expected.set) do
    stale[#stale + 1] = not is_same(present[field], value) and field or nil
  end
  for _, field in ipairs(request.expected.clear) do
    stale[#stale + 1] = present[field] ~= nil and field or nil
  end
  table.sort(stale)
  local detail = "Nothing was changed, since these fields of %s are not as `expected`: %s."
  return stale[1]
    and outcome.refuse(
      "policy_conflict",
      { detail = detail:format(owner, table.concat(stale, ", ")), stale = stale }
    )
end

return fields
