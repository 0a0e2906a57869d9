-- The journal entry that a call is building. It carries resulting values, so that the ledger
-- repeats no rule. Its fields:
--   levels, movements, orders
--           rows, as inventory/contract/journal.py lays them out
--   events  a line each: `what happened, order_id`; `stock, sku, available`; or an alert as JSON
--   rest    JSON: `at_ms`; `rows`, which counts those four; `orders_are_new` and `has_alerts` when
--           so; and whichever of these are not empty:
--     settings    [the store's settings]
--     locations   [location]
--     skus        [{ sku, record }], each record without its levels
--     backorders  [[sku, ticket, order_id, whether it is waiting]]
--     records     [{ name, record, is_new? }] of every other kind. One that is removed is false
--   names   the names of its orders and of its `records`, a line each, for lib.journal.tail
local digits = require("lib.journal.digits")
local limits = require("lib.limits")
local rows = require("lib.rows")

-- `earlier` is the entries that the recall did not see. `work` is counted in lines, and
-- lib.stock.stock adds to it for the levels that they read.
local entry = { now_ms = 0, work = 0, rest = {}, earlier = {} }

local LEVEL, MOVEMENT, ORDER = rows.levels, rows.movements, rows.orders
local concat, encode = table.concat, cjson.encode
local levels, movements, orders, events, names = {}, {}, {}, {}, {}
local changed_levels, listed, positions = {}, {}, {}
local movement_cells, order_cells = 0, 0

-- The level is written as it stands at the call's end.
function entry.level(sku, location, level)
  if not listed[level] then
    listed[level] = true
    local at = #changed_levels
    changed_levels[at + 1], changed_levels[at + 2], changed_levels[at + 3] = sku, location, level
  end
end

local function write_levels()
  local at = 0
  for index = 1, #changed_levels, 3 do
    local level = changed_levels[index + 2]
    levels[at + LEVEL.sku] = changed_levels[index]
    levels[at + LEVEL.location] = changed_levels[index + 1]
    levels[at + LEVEL.on_hand] = digits[level.on_hand]
    levels[at + LEVEL.reserved] = digits[level.reserved]
    levels[at + LEVEL.counted_ms] = digits[level.counted_ms or false]
    levels[at + LEVEL.shortfall] = digits[level.shortfall or false]
    levels[at + LEVEL.low] = level.low and "true" or ""
    levels[at + LEVEL.out] = level.out and "true" or ""
    at = at + LEVEL.width
  end
end

-- `cause` is the request: { actor, id?, order_id?, reason?, happened_ms? }. `reported` is what a
-- count found, or the change that the caller gave where a count had some of it already.
function entry.movement(sku, location, kind, on_hand_delta, reserved_delta, cause, reported)
  local at = movement_cells
  movement_cells = at + MOVEMENT.width
  movements[at + MOVEMENT.sku] = sku
  movements[at + MOVEMENT.location] = location or ""
  movements[at + MOVEMENT.kind] = kind
  movements[at + MOVEMENT.on_hand_delta] = digits[on_hand_delta]
  movements[at + MOVEMENT.reserved_delta] = digits[reserved_delta]
  movements[at + MOVEMENT.reported] = reported and digits[reported] or ""
  movements[at + MOVEMENT.order_id] = cause.order_id or ""
  movements[at + MOVEMENT.operation_id] = cause.id or ""
  movements[at + MOVEMENT.reason] = cause.reason and encode(cause.reason) or ""
  movements[at + MOVEMENT.actor] = cause.actor
  movements[at + MOVEMENT.happened_ms] = cause.happened_ms and digits[cause.happened_ms] or ""
end

-- A later row for an order replaces the earlier.
function entry.order(name, order, skus, locations, json)
  local at = listed[name]
  if not at then
    at, order_cells = order_cells, order_cells + ORDER.width
    listed[name], names[#names + 1] = at, name
  end
  orders[at + ORDER.order_id] = order.order_id
  orders[at + ORDER.state] = order.state
  orders[at + ORDER.customer_id] = order.customer_id or ""
  orders[at + ORDER.expires_ms] = digits[order.expires_ms or false]
  orders[at + ORDER.skus] = skus
  orders[at + ORDER.locations] = locations
  orders[at + ORDER.record] = json
end

function entry.order_event(happened, order_id)
  events[#events + 1] = happened .. "\t" .. order_id
end

function entry.stock_event(sku, available)
  events[#events + 1] = "stock\t" .. sku .. "\t" .. digits[available or false]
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
  local items = entry.rest[list]
  local position = positions[list][key] or #items + 1
  items[position], positions[list][key] = row, position
end

function entry.record(name, record, is_new)
  names[#names + 1] = name
  entry.set("records", name, { name = name, record = record, is_new = is_new })
end

-- Whether the call has done enough, and should leave the rest to the next.
function entry.is_full()
  return entry.work >= limits.SCRIPT_WORK or movement_cells >= limits.SCRIPT_WORK * MOVEMENT.width
end

-- The fields above and their values in turn, or nil when nothing changed.
function entry.fields()
  if not (changed_levels[1] or movements[1] or orders[1] or events[1] or next(positions)) then
    return nil
  end
  write_levels()
  entry.rest.at_ms = entry.now_ms
  entry.rest.rows = {
    levels = #levels / LEVEL.width,
    movements = #movements / MOVEMENT.width,
    orders = #orders / ORDER.width,
    events = #events,
  }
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
