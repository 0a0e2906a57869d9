-- Reads the journal entries that the recall did not see, so that they can be laid over it.
-- lib.journal.entry describes them.
local entry = require("lib.journal.entry")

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

local function rows(earlier, section, pattern)
  local text = field(earlier, section)
  return string.gmatch(text ~= "" and text .. "\t" or "", pattern)
end

local CELL, SKIPPED = "([^\t]*)\t", "[^\t]*\t"
local ORDER = CELL .. SKIPPED .. CELL .. SKIPPED .. SKIPPED .. CELL
local MOVEMENT = string.rep(CELL, 4) .. string.rep(SKIPPED, 4) .. CELL

-- Calls visit(order) for each order that has a customer, oldest change first.
function tail.each_customers_order(visit)
  for _, earlier in ipairs(entry.earlier) do
    for _, customer_id, json in rows(earlier, "orders", ORDER) do
      if customer_id ~= "" then
        visit(cjson.decode(json))
      end
    end
  end
end

-- Calls visit(sku, location, kind, on_hand_delta, when it physically happened).
function tail.each_movement(visit)
  for _, earlier in ipairs(entry.earlier) do
    local at_ms = cjson.decode(field(earlier, "rest")).at_ms
    for sku, location, kind, delta, shipped_ms in rows(earlier, "movements", MOVEMENT) do
      visit(sku, location, kind, tonumber(delta), tonumber(shipped_ms) or at_ms)
    end
  end
end

local function records_of(earlier)
  local found = {}
  for order_id, _, json in rows(earlier, "orders", ORDER) do
    found["o:" .. order_id], entry.work = json, entry.work + 1
  end
  for _, operation in ipairs(cjson.decode(field(earlier, "rest")).operations or {}) do
    found["p:" .. operation.key] = cjson.encode(operation)
  end
  return found
end

local last_change

-- The JSON of an order or an operation, if one of the entries has it.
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
