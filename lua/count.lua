#!lua
-- Set what is on hand, and create the SKUs that are new.
-- With `as_of_ms` the count is the truth at that time, and what has physically moved since applies
-- on top, down to zero. What would go below is kept as the level's shortfall.
-- A count older than the level's last is skipped.
-- Refuses as lib.stock.stock_operation does, invalid_request (as of the future) and count_conflict.
-- An import is `lenient`: it skips kits and conflicts instead. It is `quiet`, too: it wants no stock,
-- and no movement for a count that agrees with the figure.
-- Result: { changed, skipped? = { { sku, location, reason, on_hand } } }
local check = require("lib.check")
local entry = require("lib.journal.entry")
local limits = require("lib.limits")
local outcome = require("lib.outcome")
local past = require("lib.stock.past")
local records = require("lib.journal.records")
local stock = require("lib.stock.stock")
local stock_operation = require("lib.stock.stock_operation")
local tail = require("lib.journal.tail")

local level_size = check.between(0, limits.LEVEL)
local shape = {
  lines = check.lines({
    sku = check.text,
    location = check.text,
    on_hand = level_size,
    expected_on_hand = check.optional(level_size),
  }),
  as_of_ms = check.optional(check.whole),
  lenient = check.optional(check.flag),
  quiet = check.optional(check.flag),
}

-- What has physically moved at each of the lines' levels, from `as_of_ms` on: the ledger's sum,
-- and what it has yet to commit.
local function moved_since(as_of_ms, lines)
  local moved, known = {}, true
  for _, line in ipairs(lines) do
    local level = line.sku .. "\t" .. line.location
    local committed = records.peek("m:" .. as_of_ms .. "\t" .. level)
    moved[level], known = committed and committed.delta or 0, known and committed ~= nil
  end
  records.insist(known)
  tail.each_physical_move(function(sku, location, units, happened_ms)
    local level = sku .. "\t" .. location
    if moved[level] and happened_ms >= as_of_ms then
      moved[level] = moved[level] + units
    end
  end)
  return moved
end

local function reason_to_skip(line, record, level, counted_ms)
  if record and record.policy.components then
    return "kit"
  elseif counted_ms < (level.counted_ms or 0) then
    return "newer_count"
  elseif line.expected_on_hand and line.expected_on_hand ~= level.on_hand then
    return "conflict"
  end
  return nil
end

local function changes_of(request)
  local as_of_ms = request.as_of_ms
  local refusal = past.refusal(as_of_ms, "as_of")
  if refusal then
    return nil, refusal
  end
  local moved = as_of_ms and moved_since(as_of_ms, request.lines) or {}
  request.happened_ms = past.moment(as_of_ms)
  local counted_ms = request.happened_ms or entry.now_ms
  local changes, skipped, conflicts, changed = {}, {}, {}, 0
  for _, line in ipairs(request.lines) do
    local sku, location, record = line.sku, line.location, stock.get(line.sku)
    local level = record and stock.level(record, location) or { on_hand = 0 }
    local reason = reason_to_skip(line, record, level, counted_ms)
    if reason == "conflict" and not request.lenient then
      table.insert(conflicts, { sku = sku, location = location, on_hand = level.on_hand })
    elseif reason then
      table.insert(
        skipped,
        { sku = sku, location = location, reason = reason, on_hand = level.on_hand }
      )
    else
      local units = line.on_hand + (moved[sku .. "\t" .. location] or 0)
      local delta = math.max(0, units) - level.on_hand
      table.insert(changes, {
        sku = sku,
        location = location,
        delta = delta,
        reported = (delta ~= 0 or not request.quiet) and line.on_hand or nil,
        counted_ms = counted_ms,
        shortfall = math.max(0, -units),
      })
      changed = changed + ((delta ~= 0 or not record) and 1 or 0)
    end
  end
  if conflicts[1] then
    return nil, outcome.refuse("count_conflict", { conflicts = conflicts })
  end
  return changes, nil, { changed = changed, skipped = skipped[1] and skipped or nil }
end

return stock_operation.run({ kind = "count", creates = true, shape = shape, changes = changes_of })
