-- The store's own record: { settings, locations }.
--   settings   { rate_limit?, rate_window_seconds, last_ticket, rewound_ms?, review? }
--   locations  { { code, number, priority, name?, sellable, explicit_only } }, best first
local entry = require("lib.journal.entry")
local limits = require("lib.limits")
local outcome = require("lib.outcome")
local records = require("lib.journal.records")

local store = {}

local own_record, by_code, open_to_all, is_open

function store.peek()
  if not own_record then
    own_record = records.load_resident("t:")
    store.has_many_locations = own_record and #own_record.locations > limits.FEW_LOCATIONS
  end
  return own_record
end

function store.get()
  records.insist(store.peek())
  return own_record
end

-- Also makes `store.sellable`, the set of those codes, for loops over many levels.
local function index()
  local locations = store.get().locations
  by_code, open_to_all, is_open, store.sellable = {}, {}, {}, {}
  for _, location in ipairs(locations) do
    by_code[location.code], store.sellable[location.code] = location, location.sellable
    if location.sellable and not location.explicit_only then
      open_to_all[#open_to_all + 1], is_open[location.code] = location.code, true
    end
  end
end

function store.by_code()
  if not by_code then
    index()
  end
  return by_code
end

function store.location(code)
  return store.by_code()[code]
end

-- The codes that may serve an order which names `named`, or names none. Best first.
function store.sources(named)
  local locations = by_code or store.by_code()
  if not named then
    return open_to_all
  end
  local codes = {}
  for _, code in ipairs(named) do
    codes[#codes + 1] = locations[code].sellable and code or nil
  end
  return codes
end

-- The same codes, as a set.
function store.source_set(named)
  if not named then
    return (by_code or store.by_code()) and is_open
  end
  local set = {}
  for _, code in ipairs(store.sources(named)) do
    set[code] = true
  end
  return set
end

-- Refuses: unknown_location. Takes a list of codes, or nil.
function store.location_refusal(codes)
  if not codes then
    return nil
  end
  local unknown, listed = {}, {}
  for _, code in ipairs(codes) do
    if not store.location(code) and not listed[code] then
      unknown[#unknown + 1], listed[code] = code, true
    end
  end
  return #unknown > 0 and outcome.refuse("unknown_location", { locations = unknown }) or nil
end

-- The settings, to be changed in place.
function store.edit_settings()
  local record = store.get()
  records.put_resident("t:", record)
  entry.set("settings", "", record.settings)
  return record.settings
end

function store.put_location(location)
  local record, known = store.get(), store.location(location.code)
  location.number = known and known.number or #record.locations + 1
  local others = { location }
  for _, other in ipairs(record.locations) do
    others[#others + 1] = other ~= known and other or nil
  end
  -- Ties go to the older location: Lua compares text by the server's locale.
  table.sort(others, function(a, b)
    return a.priority < b.priority or a.priority == b.priority and a.number < b.number
  end)
  record.locations, by_code = others, nil
  records.put_resident("t:", record)
  entry.set("locations", location.code, location)
end

-- A number that is higher than every earlier one in this store.
function store.ticket()
  local settings = store.edit_settings()
  settings.last_ticket = settings.last_ticket + 1
  return settings.last_ticket
end

return store
