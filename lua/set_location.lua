#!lua
-- Create or replace a location. When that changes what may be sold from it, review.lua follows.
-- With `if_absent`, a location that exists is left as it is.
-- Refuses: invalid_request (too many locations)
local batch = require("lib.journal.batch")
local check = require("lib.check")
local limits = require("lib.limits")
local outcome = require("lib.outcome")
local store = require("lib.stock.store")

local shape = {
  if_absent = check.optional(check.flag),
  location = check.object({
    code = check.text,
    priority = check.between(-limits.QUANTITY, limits.QUANTITY),
    name = check.optional(check.string),
    sellable = check.flag,
    explicit_only = check.flag,
  }),
}

return batch.run(shape, function(request)
  local location = request.location
  local old = store.location(location.code)
  if old and request.if_absent then
    return outcome.of({})
  elseif not old and #store.get().locations >= limits.LOCATIONS then
    return outcome.invalid("code", "a store has at most " .. limits.LOCATIONS .. " locations")
  end
  -- Nothing below may refuse.
  store.put_location(location)
  if
    not old or old.sellable == location.sellable and old.explicit_only == location.explicit_only
  then
    return outcome.of({})
  end
  local settings = store.edit_settings()
  local codes = settings.review and settings.review.locations or {}
  codes[location.code] = true
  settings.review = { pass = store.ticket(), after = "", locations = codes }
  return outcome.of({ follow_up = true })
end)
