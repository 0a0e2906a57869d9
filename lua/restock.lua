#!lua
-- Add stock, and create the SKUs that are new. Refuses as lib.stock.stock_operation does.
local check = require("lib.check")
local past = require("lib.stock.past")
local stock_operation = require("lib.stock.stock_operation")

return stock_operation.run({
  kind = "restock",
  creates = true,
  shape = {
    lines = check.lines({ sku = check.text, location = check.text, delta = check.quantity }),
  },
  changes = function(request)
    return past.less_counted(request.lines, request.happened_ms)
  end,
})
