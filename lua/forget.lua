#!lua flags=allow-oom
-- Drop the entries up to a committed head, and the passing records last changed by them. The
-- ledger has them all. Also renews the keys' expiry.
-- ARGV: a head that the ledger committed a few seconds ago.
-- Reply: 1 when there is more to forget, otherwise 0.
local chain = require("lib.chain")
local limits = require("lib.limits")

local head = chain.head()
local doubt = chain.doubt(head)
if doubt and doubt ~= "below_floor" then
  return 0
end

local names, dropped = {}, {}
local last = math.min(chain.ledger.seq, head.floor + limits.FORGET_RECORDS)
while head.floor < last and #names < limits.FORGET_RECORDS do
  local token, passing = chain.summary(head.floor + 1)
  head.floor, head.floor_token = head.floor + 1, token
  dropped[#dropped + 1] = "j:" .. head.floor
  for name in string.gmatch(passing, "[^\n]+") do
    names[#names + 1] = name
  end
end
for index, stored in ipairs(chain.on_state("HMGET", names) or {}) do
  if stored and tonumber(string.match(stored, "^%d+")) <= head.floor then
    dropped[#dropped + 1] = names[index]
  end
end

-- The floor rises first, so that a script that stops halfway leaves a gap.
chain.store(head, {})
chain.on_state("HDEL", dropped)
redis.call("XTRIM", chain.JOURNAL, "MINID", head.floor + 1)
chain.renew()
return head.floor < chain.ledger.seq and 1 or 0
