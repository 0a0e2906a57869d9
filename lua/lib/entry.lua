-- The journal entry that a call is building. It carries resulting values, so that the ledger
-- repeats no rule. Its sections are JSON: `at_ms`, and whichever of these are not empty:
--   settings    [the store's settings]
--   locations   [location]
--   skus        [{ sku, ...its record without levels }]
--   levels      [[sku, location, on_hand, reserved, counted_ms?]]
--   orders      [order record], with `orders_are_new` beside it when the call created them
--   backorders  [[sku, ticket, order_id, whether it is waiting]]
--   operations  [{ key, fingerprint, result? }]
--   movements   [[sku, location, kind, on_hand_delta, reserved_delta, order_id, reason, actor,
--               shipped_ms?]]
--   events      [alert, or [what happened, order_id], or [sku, available] for stock.changed], with
--               `has_alerts` beside it when there is one. An alert is { type, ...fields }
local entry = { now_ms = 0, work = 0, flags = {}, tail = {} }

local sections = {}
local positions = {}

-- A row is a table, which is encoded as it stands at the call's end, or JSON text.
function entry.add(section, row)
  local rows = sections[section]
  if not rows then
    rows = {}
    sections[section], positions[section] = rows, {}
  end
  local position = #rows + 1
  rows[position] = row
  return position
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
    local fields, by_name = earlier[2], {}
    for index = 1, #fields, 2 do
      by_name[fields[index]] = fields[index + 1]
    end
    for _, row in ipairs(cjson.decode(by_name[section] or "[]")) do
      row.at_ms = tonumber(by_name.at_ms)
      rows[#rows + 1] = row
    end
  end
  return rows
end

-- Names and their JSON in turn, or nil when nothing changed. The worker joins them into one
-- object: Lua would hash every byte of it again.
function entry.sections()
  if not next(sections) then
    return nil
  end
  local fields = { "at_ms", tostring(entry.now_ms) }
  for flag in pairs(entry.flags) do
    fields[#fields + 1] = flag
    fields[#fields + 1] = "true"
  end
  for section, rows in pairs(sections) do
    fields[#fields + 1] = section
    fields[#fields + 1] = type(rows[1]) == "string" and "[" .. table.concat(rows, ",") .. "]"
      or cjson.encode(rows)
  end
  return fields
end

return entry
