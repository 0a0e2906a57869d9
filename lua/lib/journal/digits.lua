-- digits[n] is a whole number as text, and digits[false] is empty. `..` keeps only 14 digits, and
-- takes several times as long.
local format = string.format

return setmetatable({ [false] = "" }, {
  __index = function(known, number)
    -- %d is the quicker, but has only 32 bits on some machines.
    local text = format(number < 2 ^ 31 and number > -2 ^ 31 and "%d" or "%.0f", number)
    known[number] = text
    return text
  end,
})
