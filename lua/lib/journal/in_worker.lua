-- Stands in for lib.journal.records where the rules run in a worker. They then get their records,
-- by name, from the ledger and not from Redis.
return function(by_name)
  local function get(name)
    return by_name[name] or false
  end
  return { load_resident = get, peek = get, insist = assert }
end
