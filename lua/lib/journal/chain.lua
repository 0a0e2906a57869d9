-- A store's history in Redis, and whether it contains the ledger's.
-- KEYS[1] is the state hash: the head and the resident records. KEYS[2] is the journal, a stream
-- with one entry for each sequence number after the head's floor. The hash has each one's token
-- too, so that checking and forgetting need not read whole entries.
-- ARGV[1] is the ledger's head: { seq, token, starting }.
local check = require("lib.check")
local limits = require("lib.limits")

local chain = { STATE = KEYS[1], JOURNAL = KEYS[2] }

if not chain.JOURNAL then
  error("bad argument: keys")
end

chain.ledger = check.argument(cjson.decode(ARGV[1]), {
  seq = check.whole,
  token = check.text,
  starting = check.flag,
})

-- { seq, token, floor, floor_token, at_ms }, or nil when Redis holds nothing.
function chain.head()
  local stored = redis.call("HGET", chain.STATE, "head")
  return stored and cjson.decode(stored) or nil
end

-- Up to `count` entries after `seq`, each as { id, { "token", token, "previous", token, ... } }.
-- lib.journal.entry describes the other fields.
function chain.after(seq, count)
  return redis.call("XRANGE", chain.JOURNAL, seq + 1, "+", "COUNT", count)
end

function chain.token_of(entry)
  return entry[2][2]
end

function chain.token_at(seq)
  return redis.call("HGET", chain.STATE, "j:" .. seq)
end

-- Why Redis's history cannot be shown to contain the ledger's head, or nil when it does.
function chain.doubt(head)
  local seq = chain.ledger.seq
  if not head then
    return "missing_keys"
  elseif head.seq < seq then
    return "behind"
  elseif redis.call("XLEN", chain.JOURNAL) ~= head.seq - head.floor then
    return "gap"
  elseif seq < head.floor then
    return "below_floor"
  end
  local token = seq == head.seq and head.token
    or seq == head.floor and head.floor_token
    or chain.token_at(seq)
  return token ~= chain.ledger.token and "diverged" or nil
end

-- Clears what is left of a generation with nothing committed, and gives its first head.
function chain.start()
  redis.call("UNLINK", chain.STATE, chain.JOURNAL)
  local seq, token = chain.ledger.seq, chain.ledger.token
  return { seq = seq, token = token, floor = seq, floor_token = token, at_ms = 0 }
end

function chain.renew()
  redis.call("EXPIRE", chain.STATE, limits.KEY_SECONDS)
  redis.call("EXPIRE", chain.JOURNAL, limits.KEY_SECONDS)
end

-- Writes the head, then `fields` (name, value, ...).
function chain.store(head, fields)
  redis.call("HSET", chain.STATE, "head", cjson.encode(head))
  -- unpack fails at 8,000 values.
  for first = 1, #fields, 4000 do
    redis.call("HSET", chain.STATE, unpack(fields, first, math.min(first + 3999, #fields)))
  end
end

-- Moves the head first and journals last, so a script that stops halfway leaves a gap.
function chain.append(head, token, journalled, fields)
  local values = { "token", token, "previous", head.token, unpack(journalled) }
  head.seq, head.token = head.seq + 1, token
  fields[#fields + 1] = "j:" .. head.seq
  fields[#fields + 1] = token
  chain.store(head, fields)
  return { redis.call("XADD", chain.JOURNAL, head.seq .. "-0", unpack(values)), values }
end

return chain
