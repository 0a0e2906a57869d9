-- The store's own record: { locations = { { code } } }, best location first.
local records = require("lib.records")

local store = {}

local codes

function store.peek()
  return records.peek("t:")
end

function store.locations()
  return records.get("t:").locations
end

function store.has_location(code)
  if not codes then
    local known = {}
    for _, location in ipairs(store.locations()) do
      known[location.code] = true
    end
    codes = known
  end
  return codes[code] == true
end

return store
