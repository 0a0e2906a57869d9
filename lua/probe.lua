#!lua
-- Write as an order does, to keys of no store, and take it back. Redis refuses this script
-- whenever it would refuse an order's: on a replica, out of memory, or unable to save.
-- ARGV: a head that no store has, and perhaps a channel to try.
-- Reply: 0 when the user may not publish on the channel, otherwise 1.
local chain = require("lib.journal.chain")

chain.append(chain.start(), "probe", {}, {})
chain.renew()
redis.call("UNLINK", chain.STATE, chain.JOURNAL)

local channel = ARGV[2]
if not channel then
  return 1
end
-- Subscribers must hear nothing, so the message goes to a channel that is named after our key.
if redis.acl_check_cmd("PUBLISH", chain.STATE, "") then
  redis.call("PUBLISH", chain.STATE, "")
end
return redis.acl_check_cmd("PUBLISH", channel, "") and 1 or 0
