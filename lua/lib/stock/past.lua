-- Times that callers give for things that have happened, and what counts since then mean for them.
local entry = require("lib.journal.entry")
local limits = require("lib.limits")
local outcome = require("lib.outcome")
local stock = require("lib.stock.stock")

local past = {}

-- A caller's clock may be a little ahead.
function past.refusal(ms, field)
  return ms and ms > entry.now_ms + limits.FUTURE_MS and outcome.invalid(field, "in the future")
end

function past.moment(ms)
  return ms and math.min(ms, entry.now_ms)
end

-- Whether the level's last count already shows goods that came or went at this time.
function past.is_counted(record, location, happened_ms)
  return happened_ms and happened_ms < (stock.level(record, location).counted_ms or 0)
end

-- Whether that count, all the same, took the order's units to be on the shelf: it added those that
-- were paid for and, for all that was known, unshipped.
function past.took_as_unshipped(record, location, order)
  local counted_ms = record.from_available and record.from_available[location]
  return counted_ms
    and counted_ms == stock.level(record, location).counted_ms
    and (order.confirmed_ms or order.created_ms) < counted_ms
end

-- Takes out of each change, { sku, location, delta }, what the level's last count has of it: all,
-- if the count is the later; otherwise arrivals first make up the count's shortfall.
function past.less_counted(changes, happened_ms)
  for _, change in ipairs(happened_ms and changes or {}) do
    local record, delta = stock.get(change.sku), change.delta
    local shortfall = record and stock.level(record, change.location).shortfall
    if record and delta ~= 0 and past.is_counted(record, change.location, happened_ms) then
      change.reported, change.delta = delta, 0
    elseif shortfall and delta > 0 then
      change.reported, change.delta = delta, math.max(0, delta - shortfall)
      change.shortfall = math.max(0, shortfall - delta)
    end
  end
  return changes
end

return past
