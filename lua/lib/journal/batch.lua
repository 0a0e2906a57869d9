-- Runs one kind of request, many at a time, as one journal entry.
-- ARGV: the ledger's head, the recall's time, this call's token, the recalled records, the requests.
-- Reply: { status, payload, token of the head it ended on, entries after the ledger's head }
--   decided      payload: a list of outcomes, for the first requests or for all of them
--   missing      payload: the names of records to recall. Nothing was decided, but Redis keeps the
--                SKUs that this recall brought, since one recall may not bring all
--   backlog      too much is uncommitted. Nothing was decided; commit the entries
--   below_floor  payload: the floor. The recall is too old to be trusted
--   disagree     payload: why. The generation must change
--   crashed      payload: the error that was raised, perhaps halfway through the writes
local chain = require("lib.journal.chain")
local check = require("lib.check")
local consequences = require("lib.stock.consequences")
local entry = require("lib.journal.entry")
local limits = require("lib.limits")
local outcome = require("lib.outcome")
local records = require("lib.journal.records")

local batch = {}

local function decide_one(request, decide)
  local json = decide(request)
  return consequences.of_request() and outcome.with(json, "follow_up", true) or json
end

-- A step that meets an unknown record stops. The rest run only to learn what else is missing.
local function unless_missing(finished, result)
  if not finished and not records.missing[1] then
    error(result, 0)
  end
  return result
end

local function decide_all(requests, decide)
  local outcomes = {}
  for index = 1, #requests do
    outcomes[index] = unless_missing(pcall(decide_one, requests[index], decide))
    if entry.is_full() then
      break
    end
  end
  unless_missing(pcall(consequences.of_call))
  return outcomes
end

local function keep(head, fields)
  if fields[1] then
    chain.store(head, fields)
    chain.renew()
  end
end

local function write(head, token)
  local journalled, fields = entry.fields(), records.changes()
  if not journalled then
    return keep(head, fields)
  end
  head.at_ms = entry.now_ms
  table.insert(entry.earlier, chain.append(head, token, journalled, fields))
  chain.renew()
end

local function run(shape, decide, finish)
  local call = check.argument(
    { now_ms = tonumber(ARGV[2]), token = ARGV[3] },
    { now_ms = check.positive, token = check.text }
  )
  local requests = check.arguments(cjson.decode(ARGV[5]), shape)

  local head = chain.head() or chain.ledger.starting and chain.start()
  local doubt = chain.doubt(head)
  if doubt == "below_floor" then
    return { doubt, tostring(head.floor), "", {} }
  elseif doubt then
    return { "disagree", doubt, "", {} }
  end
  local uncommitted = head.seq - chain.ledger.seq
  if uncommitted > 0 then
    entry.earlier = chain.after(chain.ledger.seq, limits.UNCOMMITTED_ENTRIES)
  end
  if uncommitted >= limits.UNCOMMITTED_ENTRIES then
    return { "backlog", "", chain.token_of(entry.earlier[#entry.earlier]), entry.earlier }
  end

  entry.now_ms, records.recalled = math.max(call.now_ms, head.at_ms), cjson.decode(ARGV[4])
  local outcomes = decide_all(requests, decide)
  if records.missing[1] then
    local names, fields = records.for_next_call()
    keep(head, fields)
    return { "missing", cjson.encode(names), "", {} }
  end
  if finish then
    finish()
  end
  write(head, call.token)
  return { "decided", outcomes, head.token, entry.earlier }
end

-- `decide` takes a request of the given shape and gives its outcome (see lib.outcome).
-- `finish`, if given, makes any writes outside the generation, once all is decided.
function batch.run(shape, decide, finish)
  local finished, reply = pcall(run, shape, decide, finish)
  if finished then
    return reply
  end
  return { "crashed", tostring(type(reply) == "table" and reply.err or reply), ARGV[3], {} }
end

return batch
