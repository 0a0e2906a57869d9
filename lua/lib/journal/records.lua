-- The records that a call reads and changes. Nothing reaches Redis until the call's end.
--
-- Resident records (stock, the store) stay in the state hash for the whole generation, as MessagePack,
-- which takes half the time of JSON. That copy wins over a recalled one.
-- Redis keeps no others: any other record is as the recall gave it,
-- unless an entry that the recall did not see has changed it.
--
-- A record that is nowhere is unknown, never absent: asking for it stops the request, and the
-- worker recalls it.
local chain = require("lib.journal.chain")
local entry = require("lib.journal.entry")

-- `missing` lists the unknown records' names, in the order that they were asked for.
local records = { missing = {}, recalled = {} }

local call, decode, STATE, NULL = redis.call, cjson.decode, chain.STATE, cjson.null
local pack, unpacked = cmsgpack.pack, cmsgpack.unpack
local loaded, to_store, asked = {}, {}, {}

local function from_recall(name)
  local json = records.recalled[name]
  if not json then
    records.missing[#records.missing + 1], asked[name] = not asked[name] and name or nil, true
    return nil
  end
  return json ~= NULL and decode(json)
end

-- The record, false when there is none, or nil when that is unknown. The caller keeps it.
function records.load_resident(name)
  local stored = call("HGET", STATE, name)
  if stored then
    return unpacked(stored)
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
  local fields, count = {}, 0
  for name, record in pairs(to_store) do
    fields[count + 1], fields[count + 2] = name, pack(record)
    count = count + 2
  end
  return fields
end

-- For a call that decides nothing. Gives the names that the next recall must bring, and the hash
-- fields that adopt this one's SKUs. Those that do not exist cannot be kept, so they come again.
function records.for_next_call()
  local names, fields = {}, {}
  for name, json in pairs(records.recalled) do
    if string.sub(name, 1, 2) == "s:" and call("HEXISTS", STATE, name) == 0 then
      if json == NULL then
        names[#names + 1] = name
      else
        fields[#fields + 1], fields[#fields + 2] = name, pack(decode(json))
      end
    end
  end
  for _, name in ipairs(records.missing) do
    names[#names + 1] = name
  end
  return names, fields
end

return records
