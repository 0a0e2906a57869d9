-- digits[n] is a whole number as text, and digits[false] is empty. `..` keeps only 14 digits, and
-- takes several times as long.
local format = string.format

-- For JSON, whose encoder keeps 14 digits too: a figure, or its digits if it has more. Only
-- what is short can add up to that.
local function exact(number)
  return number and number <= -1e14 and format("%.0f", number) or number
end

return setmetatable({ [false] = "", exact = exact }, {
  __index = function(known, number)
    -- %d is the quicker, but has only 32 bits on some machines.
    local text = format(number < 2 ^ 31 and number > -2 ^ 31 and "%d" or "%.0f", number)
    known[number] = text
    return text
  end,
})
