-- What a count makes of a level. Its line is { sku, location, expected_on_hand?, as_of_ms? }.
-- With `as_of_ms` it is the truth at that time, and what has physically moved since applies on top,
-- down to zero. What would go below is kept as the level's shortfall.
local entry = require("lib.journal.entry")
local past = require("lib.stock.past")
local records = require("lib.journal.records")
local stock = require("lib.stock.stock")

local counting = {}

-- What has physically moved at each timed line's level since its time: the ledger's sum, and what
-- it has yet to commit. Each level has one line.
function counting.moved_since(lines)
  local moved, timed, known = {}, {}, true
  for _, line in ipairs(lines) do
    if line.as_of_ms then
      local committed = records.peek("m:" .. line.as_of_ms .. "\t" .. line.sku)
      moved[line], known = committed and committed[line.location] or 0, known and committed ~= nil
      timed[line.sku .. "\t" .. line.location] = line
    end
  end
  records.insist(known)
  if entry.earlier[1] and next(timed) then
    require("lib.journal.tail").each_physical_move(function(sku, location, units, happened_ms)
      local line = timed[sku .. "\t" .. location]
      if line and happened_ms >= line.as_of_ms then
        moved[line] = moved[line] + units
      end
    end)
  end
  return moved
end

-- The change, as edits.shelve takes it, for finding `found` units. Or nil and why there is none:
-- newer_count or conflict.
function counting.change(line, found, moved)
  local record = stock.get(line.sku)
  local level = record and stock.level(record, line.location) or { on_hand = 0 }
  local happened_ms = past.moment(line.as_of_ms)
  local counted_ms = happened_ms or entry.now_ms
  if counted_ms < (level.counted_ms or 0) then
    return nil, "newer_count"
  elseif line.expected_on_hand and line.expected_on_hand ~= level.on_hand then
    return nil, "conflict"
  end
  local units = found + (moved[line] or 0)
  return {
    sku = line.sku,
    location = line.location,
    delta = math.max(0, units) - level.on_hand,
    reported = found,
    counted_ms = counted_ms,
    shortfall = math.max(0, -units),
  }
end

return counting
