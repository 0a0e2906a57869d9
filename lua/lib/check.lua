-- Argument checks. The API has validated what callers sent, so a failure here is a bug in
-- whoever called the script: it raises an error, before anything is written.
local limits = require("lib.limits")

local check = {}

function check.text(value)
  return type(value) == "string" and value ~= ""
end

function check.string(value)
  return type(value) == "string"
end

function check.flag(value)
  return type(value) == "boolean"
end

function check.between(low, high)
  return function(value)
    return type(value) == "number" and value >= low and value <= high and value % 1 == 0
  end
end

check.whole = check.between(0, 2 ^ 53)
check.positive = check.between(1, 2 ^ 53)
-- Repeated lines arrive summed.
check.quantity = check.between(1, limits.QUANTITY * limits.LINES)

function check.optional(accepts)
  return function(value)
    return value == nil or accepts(value)
  end
end

function check.list(accepts, most)
  return function(value)
    if type(value) ~= "table" or #value > most then
      return false
    end
    for _, item in ipairs(value) do
      if not accepts(item) then
        return false
      end
    end
    return true
  end
end

-- The first field that does not fit the shape. Drops nulls, which Lua would take as true.
local function misfit(value, shape)
  for field, accepts in pairs(shape) do
    if value[field] == cjson.null then
      value[field] = nil
    end
    if not accepts(value[field]) then
      return field
    end
  end
  return nil
end

function check.object(shape)
  return function(value)
    return type(value) == "table" and not misfit(value, shape)
  end
end

function check.lines(shape)
  local accepts = check.list(check.object(shape), limits.LINES)
  return function(value)
    return accepts(value) and #value > 0
  end
end

check.order_lines = check.lines({ sku = check.text, quantity = check.quantity })

check.codes = check.optional(check.list(check.text, limits.LOCATIONS))

function check.argument(value, shape)
  local field = misfit(value, shape)
  if field then
    error("bad argument: " .. field)
  end
  return value
end

return check
