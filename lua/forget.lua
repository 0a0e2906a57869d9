#!lua flags=allow-oom
-- Drop the entries up to a committed head, and renew the keys' expiry.
-- ARGV: a head that the ledger committed a few seconds ago.
-- Reply: 1 when there is more to forget, otherwise 0.
local chain = require("lib.journal.chain")
local limits = require("lib.limits")

local head = chain.head()
local doubt = chain.doubt(head)
if doubt and doubt ~= "below_floor" then
  return 0
end

local last, tokens = math.min(chain.ledger.seq, head.floor + limits.FORGET_ENTRIES), {}
for seq = head.floor + 1, last do
  tokens[#tokens + 1] = "j:" .. seq
end
if tokens[1] then
  head.floor, head.floor_token = last, chain.token_at(last)
  -- The floor rises first, so that a script that stops halfway leaves a gap.
  chain.store(head, {})
  redis.call("HDEL", chain.STATE, unpack(tokens))
  redis.call("XTRIM", chain.JOURNAL, "MINID", last + 1)
end
chain.renew()
return head.floor < chain.ledger.seq and 1 or 0
