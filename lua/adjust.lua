#!lua
-- Add to or take from what is on hand, even below what is reserved: that is the truth about the
-- shelf. Refuses as lib.stock.stock_operation does, and insufficient_on_hand below zero.
local check = require("lib.check")
local limits = require("lib.limits")
local past = require("lib.stock.past")
local stock_operation = require("lib.stock.stock_operation")

local delta = check.between(-limits.QUANTITY * limits.LINES, limits.QUANTITY * limits.LINES)

return stock_operation.run({
  kind = "adjust",
  shape = { lines = check.lines({ sku = check.text, location = check.text, delta = delta }) },
  changes = function(request)
    return past.less_counted(request.lines, request.happened_ms)
  end,
})
