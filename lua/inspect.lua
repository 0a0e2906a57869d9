#!lua flags=no-writes
-- Show records as Redis holds them, with the entries that the ledger may still lack.
-- ARGV: the ledger's head, record names as JSON.
-- Reply: { doubt or "", entries after the ledger's head, each record's JSON or nil }
local chain = require("lib.journal.chain")
local check = require("lib.check")
local limits = require("lib.limits")

local call = check.argument(
  { names = cjson.decode(ARGV[2]) },
  { names = check.list(check.text, limits.READ_SKUS) }
)

local head = chain.head()
local doubt = chain.doubt(head)
if not doubt and head.seq - chain.ledger.seq > limits.UNCOMMITTED_ENTRIES then
  doubt = "backlog"
end
if doubt then
  return { doubt, {}, {} }
end

local values = call.names[1] and redis.call("HMGET", chain.STATE, unpack(call.names)) or {}
for index = 1, #values do
  values[index] = values[index] and cjson.encode((cmsgpack.unpack(values[index])))
end
return { "", chain.after(chain.ledger.seq, limits.UNCOMMITTED_ENTRIES), values }
