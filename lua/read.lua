#!lua flags=no-writes
-- Read SKUs, unless Redis is behind the ledger's head.
-- ARGV: the ledger's head, then { view = "stock" or "offer", names, locations? } as JSON.
-- `names` are those of the SKUs' records, which the worker makes faster than Lua would.
-- Reply: a JSON array of readings, or of offers with -1 for no limit, for the first SKUs or for all.
-- A SKU that is not loaded is null. The whole reply is nil when Redis cannot answer.
local availability = require("lib.stock.availability")
local chain = require("lib.journal.chain")
local check = require("lib.check")
local digits = require("lib.journal.digits")
local entry = require("lib.journal.entry")
local limits = require("lib.limits")
local stock = require("lib.stock.stock")
local store = require("lib.stock.store")

local call = check.argument(cjson.decode(ARGV[2]), {
  view = check.text,
  names = check.list(check.text, limits.READ_SKUS),
  locations = check.codes,
})

-- A head below the floor is one that Redis has long passed. Until a generation's first entry is
-- committed, the ledger may be refusing them all.
local head = chain.head()
local doubt = chain.doubt(head)
if
  doubt and doubt ~= "below_floor"
  or chain.ledger.starting and head.seq > chain.ledger.seq
  or not store.peek()
  or store.location_refusal(call.locations)
then
  return nil
end

local function parts_loaded(record)
  return (pcall(stock.load, record.policy.components))
end

local names, found, locations = call.names, {}, store.source_set(call.locations)
local stored = names[1] and redis.call("HMGET", chain.STATE, unpack(names))
local unpacked, enough = cmsgpack.unpack, nil
for index = 1, #names do
  local record = stored[index] and unpacked(stored[index])
  if not record or record.policy.components and not parts_loaded(record) then
    found[index] = "null"
  elseif call.view == "stock" then
    found[index] = cjson.encode(availability.reading(names[index]:sub(3), record))
  else
    found[index] = digits[availability.offer(record, locations) or -1]
  end
  if store.has_many_locations then
    stock.weigh(record)
  end
  -- The first may have decoded parts that the rest share.
  enough = enough or entry.work + limits.READ_WORK
  if entry.work >= enough then
    break
  end
end
return "[" .. table.concat(found, ",") .. "]"
