-- A store's history in Redis, and whether it contains the ledger's.
-- KEYS[1] is the state hash: the head and every record. KEYS[2] is the journal, a stream with
-- one entry for each sequence number after the head's floor. For each of those the hash also has
-- a summary, so that checking and forgetting need not read whole entries.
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
-- The other fields are the entry's sections.
function chain.after(seq, count)
  return redis.call("XRANGE", chain.JOURNAL, seq + 1, "+", "COUNT", count)
end

function chain.token_of(entry)
  return entry[2][2]
end

-- The token of a journalled entry, and the names of the passing records that it changed.
function chain.summary(seq)
  return string.match(redis.call("HGET", chain.STATE, "j:" .. seq) or "", "^([^\n]*)(.*)")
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
    or chain.summary(seq)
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

-- Runs a hash command on any number of values, and gives the replies that are lists as one.
function chain.on_state(command, values)
  local all
  -- unpack fails at 8,000 values.
  for first = 1, #values, 4000 do
    local last = math.min(first + 3999, #values)
    local reply = redis.call(command, chain.STATE, unpack(values, first, last))
    if type(reply) == "table" and all then
      for index = 1, #reply do
        all[first + index - 1] = reply[index]
      end
    end
    all = all or reply
  end
  return all
end

-- Writes the head, then `fields` (name, value, ...).
function chain.store(head, fields)
  redis.call("HSET", chain.STATE, "head", cjson.encode(head))
  chain.on_state("HSET", fields)
end

-- Moves the head first and journals last, so a script that stops halfway leaves a gap.
function chain.append(head, token, sections, fields, passing)
  local values = { "token", token, "previous", head.token, unpack(sections) }
  head.seq, head.token = head.seq + 1, token
  fields[#fields + 1] = "j:" .. head.seq
  fields[#fields + 1] = token .. "\n" .. passing
  chain.store(head, fields)
  return { redis.call("XADD", chain.JOURNAL, head.seq .. "-0", unpack(values)), values }
end

return chain
