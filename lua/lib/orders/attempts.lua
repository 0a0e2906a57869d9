-- The rate limit: an exact sliding window on each customer's reserve attempts.
-- A window is a sorted set of attempt ids by time, outside the generation. Its key is declared
-- after the journal's. An attempt keeps its id when a worker repeats the call, and so counts once.
local steady = require("lib.steady")
local store = require("lib.stock.store")

local attempts = {}

local windows = {}

local function window_of(key, length_ms)
  if not windows[key] then
    local start = steady.now_ms() - length_ms
    local stored = redis.call("ZCOUNT", key, "(" .. start, "+inf")
    windows[key] = { start = start, length_ms = length_ms, stored = stored, added = {} }
  end
  return windows[key]
end

-- How long until the window has room for one more.
local function wait_ms(key, window, excess)
  if excess >= window.stored then
    return window.length_ms
  end
  local from = "(" .. window.start
  local oldest = redis.call("ZRANGEBYSCORE", key, from, "+inf", "WITHSCORES", "LIMIT", excess, 1)
  return tonumber(oldest[2]) - window.start
end

-- Counts the attempt, if there is one. Gives how many are left, or nil with no limit; and when the
-- attempt is refused, how long to wait.
function attempts.make(key, id)
  local settings = store.get().settings
  if not settings.rate_limit then
    return nil
  end
  local window = window_of(key, settings.rate_window_seconds * 1000)
  local left = settings.rate_limit - window.stored - #window.added
  if not id or window.stored > 0 and redis.call("ZSCORE", key, id) then
    return math.max(0, left)
  elseif left <= 0 then
    return 0, wait_ms(key, window, 0 - left)
  end
  table.insert(window.added, id)
  return left - 1
end

-- Called once the call's requests are all decided.
function attempts.write()
  for key, window in pairs(windows) do
    for _, id in ipairs(window.added) do
      redis.call("ZADD", key, steady.now_ms(), id)
    end
    if window.added[1] then
      redis.call("PEXPIRE", key, window.length_ms)
      redis.call("ZREMRANGEBYSCORE", key, "-inf", window.start)
    end
  end
end

return attempts
