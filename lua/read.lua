#!lua flags=no-writes
-- Read SKUs, unless Redis is behind the ledger's head.
-- ARGV: the ledger's head, "stock" or "available", the SKUs as JSON.
-- Reply: a JSON array of readings or of numbers, with null for a SKU that is not loaded. Nil when
-- Redis cannot be trusted.
local chain = require("lib.chain")
local check = require("lib.check")
local limits = require("lib.limits")
local records = require("lib.records")
local stock = require("lib.stock")

local call = check.argument(
  { view = ARGV[2], skus = cjson.decode(ARGV[3]) },
  { view = check.text, skus = check.list(check.text, limits.READ_SKUS) }
)

-- A head below the floor is one that Redis has long passed.
local doubt = chain.doubt(chain.head())
if doubt and doubt ~= "below_floor" then
  return nil
end

local found = {}
for index, sku in ipairs(call.skus) do
  local record = records.peek("s:" .. sku)
  if not record then
    found[index] = cjson.null
  else
    found[index] = call.view == "stock" and stock.reading(sku, record) or stock.available(record)
  end
end
return #found > 0 and cjson.encode(found) or "[]"
