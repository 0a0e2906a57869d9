-- The records that a call reads and changes. Nothing reaches Redis until the call's end.
--
-- Resident records (stock, the store) stay in the state hash for the whole generation, and that
-- copy wins over a recalled one. Redis keeps no others: any other record is as the recall
-- gave it, unless an entry that the recall did not see has changed it.
--
-- A record that is nowhere is unknown, never absent: asking for it stops the request, and the
-- worker recalls it.
local chain = require("lib.journal.chain")
local entry = require("lib.journal.entry")

local records = { missing = {}, recalled = {} }

local call, decode, STATE, NULL = redis.call, cjson.decode, chain.STATE, cjson.null
local loaded, to_store = {}, {}

local function from_recall(name)
  local json = records.recalled[name]
  if not json then
    records.missing[name] = true
    return nil
  end
  return json ~= NULL and decode(json)
end

-- The record, false when there is none, or nil when that is unknown. The caller keeps it.
function records.load_resident(name)
  local stored = call("HGET", STATE, name)
  if stored then
    return decode(stored)
  end
  local record = from_recall(name)
  to_store[name] = record or nil
  return record
end

function records.put_resident(name, record)
  to_store[name] = record
end

-- Any other record, false when there is none, or nil when that is unknown.
function records.peek(name)
  local record = loaded[name]
  if record == nil then
    local newer = entry.earlier[1] and require("lib.journal.tail").record(name)
    if newer then
      record = decode(newer)
    else
      record = from_recall(name)
    end
    loaded[name] = record
  end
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

-- For the call's later requests. The caller puts it in the entry.
function records.put(name, record)
  loaded[name] = record
end

-- Keeps a record of any kind that has no table of its own, or removes it if `record` is false.
-- The ledger refuses one that `is_new` if it has the name already.
function records.save(name, record, is_new)
  loaded[name] = record
  entry.record(name, record, is_new)
end

-- The hash fields to write, and their values, in turn.
function records.changes()
  local fields, count, encode = {}, 0, cjson.encode
  for name, record in pairs(to_store) do
    fields[count + 1], fields[count + 2] = name, encode(record)
    count = count + 2
  end
  return fields
end

return records
