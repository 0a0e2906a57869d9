-- Argument checks. The API has validated what callers sent, so a failure here is a bug in
-- whoever called the script: it raises an error, before anything is written.
local limits = require("lib.limits")

local check = {}

local type = type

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
  return { accepts }
end

function check.list(accepts, most)
  return function(value)
    if type(value) ~= "table" or #value > most then
      return false
    end
    for index = 1, #value do
      if not accepts(value[index]) then
        return false
      end
    end
    return true
  end
end

-- Gives a function that names an object's first field that does not fit the shape. It drops
-- nulls, which Lua would take as true.
local function misfit_of(shape)
  local fields, tests, required, null = {}, {}, {}, cjson.null
  for field, rule in pairs(shape) do
    local index = #fields + 1
    required[index] = type(rule) == "function"
    fields[index], tests[index] = field, required[index] and rule or rule[1]
  end
  return function(object)
    for index = 1, #fields do
      local value = object[fields[index]]
      if value == null then
        object[fields[index]], value = nil, nil
      end
      if (value ~= nil or required[index]) and not tests[index](value) then
        return fields[index]
      end
    end
    return nil
  end
end

function check.object(shape)
  local misfit = misfit_of(shape)
  return function(value)
    return type(value) == "table" and not misfit(value)
  end
end

function check.lines(shape)
  local accepts = check.list(check.object(shape), limits.LINES)
  return function(value)
    return accepts(value) and #value > 0
  end
end

-- Spelled out, since every order pays for it.
function check.order_lines(lines)
  if type(lines) ~= "table" or #lines == 0 or #lines > limits.LINES then
    return false
  end
  local text, quantity = check.text, check.quantity
  for index = 1, #lines do
    local line = lines[index]
    if type(line) ~= "table" or not text(line.sku) or not quantity(line.quantity) then
      return false
    end
  end
  return true
end

check.codes = check.optional(check.list(check.text, limits.LOCATIONS))

function check.arguments(values, shape)
  local misfit = misfit_of(shape)
  for index = 1, #values do
    local field = misfit(values[index])
    if field then
      error("bad argument: " .. field)
    end
  end
  return values
end

function check.argument(value, shape)
  return check.arguments({ value }, shape)[1]
end

return check
