-- Times that callers give for things that have happened. Their clocks may be a little ahead.
local entry = require("lib.journal.entry")
local limits = require("lib.limits")
local outcome = require("lib.outcome")

local past = {}

function past.refusal(ms, field)
  return ms and ms > entry.now_ms + limits.FUTURE_MS and outcome.invalid(field, "in the future")
end

function past.moment(ms)
  return math.min(ms, entry.now_ms)
end

return past
