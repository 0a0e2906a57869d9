-- The records that a call reads and changes. Nothing reaches Redis until the call's end.
--
-- Redis's own copy of a record wins over the recalled one. A record that is in neither is
-- unknown, never absent: asking for it stops the request, and the worker recalls it.
--
-- Resident records (stock, the store) stay for the whole generation. Passing ones (orders,
-- operations) are forgotten once committed, so their stored value starts with the sequence
-- number of their last change. Others (a customer's orders, movements since a time) are only
-- ever recalled.
local chain = require("lib.chain")

local records = { missing = {} }

local recalled = {}
local fetched, loaded = {}, {}
local resident, passing = {}, {}

local byte, OPENING_BRACE = string.byte, 123
local RESIDENT = { ["s:"] = true, ["t:"] = true }

-- Reads these from Redis in one command, instead of one each.
function records.prefetch(names)
  local values = chain.on_state("HMGET", names)
  for index = 1, #names do
    fetched[names[index]] = values[index]
  end
end

function records.recall(by_name)
  local names = {}
  for name in pairs(by_name) do
    names[#names + 1] = name
  end
  recalled = by_name
  records.prefetch(names)
end

-- The record, false when there is none, or nil when that is unknown.
function records.peek(name)
  local record = loaded[name]
  if record ~= nil then
    return record
  end
  local stored = fetched[name]
  if stored == nil then
    stored = redis.call("HGET", chain.STATE, name)
  end
  if stored then
    record = cjson.decode(byte(stored) == OPENING_BRACE and stored or string.match(stored, "{.*"))
  elseif recalled[name] == cjson.null then
    record = false
  elseif recalled[name] then
    record = cjson.decode(recalled[name])
    if RESIDENT[string.sub(name, 1, 2)] then
      resident[name] = record
    end
  else
    records.missing[name] = true
  end
  loaded[name] = record
  return record
end

-- Stops the request if anything that it has peeked at is unknown.
function records.insist(known)
  if not known then
    error("undecided")
  end
end

-- The record, or false when there is none.
function records.get(name)
  local record = records.peek(name)
  records.insist(record ~= nil)
  return record
end

function records.put_resident(name, record)
  loaded[name], resident[name] = record, record
end

-- Gives the record's JSON.
function records.put_passing(name, record)
  local json = cjson.encode(record)
  loaded[name], passing[name] = record, json
  return json
end

-- The hash fields to write as entry `seq`, and the names of the passing ones, a line each.
function records.changes(seq)
  local fields, names, prefix = {}, {}, tostring(seq)
  for name, record in pairs(resident) do
    fields[#fields + 1] = name
    fields[#fields + 1] = cjson.encode(record)
  end
  for name, json in pairs(passing) do
    fields[#fields + 1] = name
    fields[#fields + 1] = prefix .. json
    names[#names + 1] = name
  end
  return fields, table.concat(names, "\n")
end

return records
