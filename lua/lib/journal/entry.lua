-- The journal entry that a call is building. It carries resulting values, so that the ledger
-- repeats no rule. What every order writes is plain text, which costs Redis and Postgres far less
-- than JSON. Tabs part both cells and rows, an empty cell is null, and no id holds a control
-- character.
--   levels     sku, location, on_hand, reserved, counted_ms
--   movements  sku, location, kind, on_hand_delta, reserved_delta, order_id, reason as JSON, actor,
--              shipped_ms
--   orders     order_id, state, customer_id, expires_ms, what it is found by, its record as JSON
--   events     a line each: `what happened, order_id`; `stock, sku, available`; or an alert as JSON
--   rest       JSON: `at_ms`; `rows`, which counts those four; `orders_are_new` and `has_alerts`
--              when so; and whichever of these are not empty:
--     settings    [the store's settings]
--     locations   [location]
--     skus        [{ sku, ...its record without levels }]
--     backorders  [[sku, ticket, order_id, whether it is waiting]]
--     operations  [{ key, fingerprint, result? }]
--   names      the names of its orders' and operations' records, a line each, for lib.journal.tail
local digits = require("lib.journal.digits")

-- `earlier` is the entries that the recall did not see.
local entry = { now_ms = 0, work = 0, rest = {}, earlier = {} }

local concat, encode = table.concat, cjson.encode
local levels, movements, orders, events, names = {}, {}, {}, {}, {}
local listed, positions = {}, {}

-- The level is written as it stands at the call's end.
function entry.level(sku, location, level)
  if not listed[level] then
    listed[level] = sku .. "\t" .. location
    levels[#levels + 1] = level
  end
end

local last_cause, cause_cells

-- `cause` is the request: { actor, order_id?, reason?, shipped_ms? }.
function entry.movement(sku, location, kind, on_hand_delta, reserved_delta, cause)
  if cause ~= last_cause then
    local reason, shipped = cause.reason and encode(cause.reason), digits[cause.shipped_ms or false]
    -- stylua: ignore
    cause_cells = (cause.order_id or "") .. "\t" .. (reason or "") .. "\t" .. cause.actor .. "\t" .. shipped
    last_cause = cause
  end
  -- stylua: ignore
  movements[#movements + 1] = sku .. "\t" .. (location or "") .. "\t" .. kind .. "\t"
    .. digits[on_hand_delta] .. "\t" .. digits[reserved_delta] .. "\t" .. cause_cells
end

-- A later row for an order replaces the earlier.
function entry.order(name, order, found_by, json)
  local position = listed[name]
  if not position then
    position = #orders + 1
    listed[name], names[#names + 1] = position, name
  end
  -- stylua: ignore
  orders[position] = order.order_id .. "\t" .. order.state .. "\t" .. (order.customer_id or "")
    .. "\t" .. digits[order.expires_ms or false] .. "\t" .. found_by
  orders[position + 1] = json -- Apart, since Lua hashes every byte of each string that it makes.
end

function entry.order_event(happened, order_id)
  events[#events + 1] = happened .. "\t" .. order_id
end

function entry.stock_event(sku, available)
  events[#events + 1] = "stock\t" .. sku .. "\t" .. digits[available]
end

function entry.alert(alert)
  events[#events + 1], entry.rest.has_alerts = encode(alert), true
end

-- Adds to one of the lists in `rest`, where a later row replaces an earlier one with the same key.
-- The row is written as it stands at the call's end.
function entry.set(list, key, row)
  if not positions[list] then
    entry.rest[list], positions[list] = {}, {}
  end
  local rows = entry.rest[list]
  local position = positions[list][key] or #rows + 1
  rows[position], positions[list][key] = row, position
end

function entry.operation(name, operation)
  names[#names + 1] = name
  entry.set("operations", name, operation)
end

-- The fields above and their values in turn, or nil when nothing changed.
function entry.fields()
  if not (levels[1] or movements[1] or orders[1] or events[1] or next(positions)) then
    return nil
  end
  for index = 1, #levels do
    local level = levels[index]
    -- stylua: ignore
    levels[index] = listed[level] .. "\t" .. digits[level.on_hand] .. "\t" .. digits[level.reserved]
      .. "\t" .. digits[level.counted_ms or false]
  end
  entry.rest.at_ms = entry.now_ms
  entry.rest.rows =
    { levels = #levels, movements = #movements, orders = #orders / 2, events = #events }
  -- stylua: ignore
  return {
    "levels", concat(levels, "\t"),
    "movements", concat(movements, "\t"),
    "orders", concat(orders, "\t"),
    "events", concat(events, "\n"),
    "rest", encode(entry.rest),
    "names", concat(names, "\n"),
  }
end

return entry
