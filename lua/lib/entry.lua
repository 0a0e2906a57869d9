-- The journal entry that a call is building. It carries resulting values, so that the ledger
-- repeats no rule. Its body is a JSON object with `at_ms` and whichever of these are not empty:
--   settings    [the store's settings]
--   locations   [location]
--   skus        [{ sku, ...its record without levels }]
--   levels      [[sku, location, on_hand, reserved, counted_ms?]]
--   orders      [order record]
--   backorders  [[sku, ticket, order_id, whether it is waiting]]
--   operations  [{ key, fingerprint, result? }]
--   movements   [[sku, location, kind, on_hand_delta, reserved_delta, order_id, reason, actor,
--               shipped_ms?]]
--   events      [{ type, ...fields }], with `has_alerts` beside it when one is an alert
local entry = { now_ms = 0, work = 0, has_alerts = false, tail = {} }

local sections = {}
local positions = {}

-- A row is a table, which is encoded as it stands at the call's end, or JSON text.
function entry.add(section, row)
  local rows = sections[section]
  if not rows then
    rows = {}
    sections[section], positions[section] = rows, {}
  end
  rows[#rows + 1] = row
  return #rows
end

-- Like add, but a later row replaces an earlier one with the same key.
function entry.set(section, key, row)
  local position = positions[section] and positions[section][key]
  if position then
    sections[section][position] = row
  else
    position = entry.add(section, row)
    positions[section][key] = position
  end
end

-- A section's rows from the entries that the recall did not see, oldest first. Each is given its
-- entry's `at_ms`.
function entry.uncommitted(section)
  local rows = {}
  for _, earlier in ipairs(entry.tail) do
    local body = cjson.decode(earlier[4])
    for _, row in ipairs(body[section] or {}) do
      row.at_ms = body.at_ms
      rows[#rows + 1] = row
    end
  end
  return rows
end

-- The body, or nil when nothing changed.
function entry.body()
  if not next(sections) then
    return nil
  end
  local parts = { '{"at_ms":' .. entry.now_ms, entry.has_alerts and '"has_alerts":true' or nil }
  for section, rows in pairs(sections) do
    local json = type(rows[1]) == "string" and "[" .. table.concat(rows, ",") .. "]"
      or cjson.encode(rows)
    parts[#parts + 1] = '"' .. section .. '":' .. json
  end
  return table.concat(parts, ",") .. "}"
end

return entry
