-- Reads the journal entries that the recall did not see, so that they can be laid over it.
-- lib.journal.entry describes them.
local entry = require("lib.journal.entry")
local rows = require("lib.rows")

local tail = {}

local function field(earlier, wanted)
  local fields = earlier[2]
  for index = 1, #fields, 2 do
    if fields[index] == wanted then
      return fields[index + 1]
    end
  end
  error("no " .. wanted .. " in the entry")
end

-- Gives each row's named cells, in the order that they are asked for.
local function each_row(earlier, section, ...)
  local layout, wanted, cells, text = rows[section], { ... }, {}, field(earlier, section)
  local pattern = string.rep("([^\t]*)\t", layout.width)
  local next_row = string.gmatch(text ~= "" and text .. "\t" or "", pattern)
  return function()
    local row = { next_row() }
    for index, name in ipairs(wanted) do
      cells[index] = row[layout[name]]
    end
    return unpack(cells, 1, #wanted)
  end
end

-- Calls visit(order) for each order that has a customer, oldest change first.
function tail.each_customers_order(visit)
  for _, earlier in ipairs(entry.earlier) do
    for customer_id, json in each_row(earlier, "orders", "customer_id", "record") do
      if customer_id ~= "" then
        visit(cjson.decode(json))
      end
    end
  end
end

local MOVED = { "sku", "location", "kind", "on_hand_delta", "reported", "happened_ms" }

-- Calls visit(sku, location, units, when) for goods that physically came or went.
function tail.each_physical_move(visit)
  for _, earlier in ipairs(entry.earlier) do
    local at_ms = cjson.decode(field(earlier, "rest")).at_ms
    for sku, place, kind, delta, reported, ms in each_row(earlier, "movements", unpack(MOVED)) do
      if kind ~= "count" then
        visit(sku, place, tonumber(reported) or tonumber(delta), tonumber(ms) or at_ms)
      end
    end
  end
end

local function records_of(earlier)
  local found = {}
  for order_id, json in each_row(earlier, "orders", "order_id", "record") do
    found["o:" .. order_id], entry.work = json, entry.work + 1
  end
  for _, saved in ipairs(cjson.decode(field(earlier, "rest")).records or {}) do
    found[saved.name] = cjson.encode(saved.record)
  end
  return found
end

local last_change

-- A record's JSON, if one of the entries has it.
function tail.record(name)
  if not last_change then
    last_change = {}
    for _, earlier in ipairs(entry.earlier) do
      for changed in string.gmatch(field(earlier, "names"), "[^\n]+") do
        last_change[changed] = earlier
      end
    end
  end
  local earlier = last_change[name]
  if not earlier then
    return nil
  end
  earlier.records = earlier.records or records_of(earlier)
  return earlier.records[name]
end

return tail
