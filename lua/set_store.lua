#!lua
-- Change the store's rate limit. `no_rate_limit` removes it.
local batch = require("lib.journal.batch")
local check = require("lib.check")
local outcome = require("lib.outcome")
local store = require("lib.stock.store")

local shape = {
  rate_limit = check.optional(check.positive),
  no_rate_limit = check.flag,
  rate_window_seconds = check.optional(check.positive),
}

return batch.run(shape, function(request)
  local settings = store.edit_settings()
  local limit = request.rate_limit or settings.rate_limit
  settings.rate_limit = not request.no_rate_limit and limit or nil
  settings.rate_window_seconds = request.rate_window_seconds or settings.rate_window_seconds
  return outcome.of({ settings = settings })
end)
