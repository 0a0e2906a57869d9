#!lua
-- Create a location, or change some of its fields. `set`, `clear` and `expected` are as lib.fields
-- describes them. When that changes what may be sold from it, review.lua follows.
-- With `if_absent`, a location that exists is left as it is.
-- Refuses, first match wins: policy_conflict, invalid_request (no priority, or too many locations)
local batch = require("lib.journal.batch")
local check = require("lib.check")
local fields = require("lib.fields")
local limits = require("lib.limits")
local outcome = require("lib.outcome")
local store = require("lib.stock.store")

local shape = fields.shape({
  priority = check.optional(check.between(-limits.QUANTITY, limits.QUANTITY)),
  sellable = check.optional(check.flag),
  explicit_only = check.optional(check.flag),
})
shape.code, shape.if_absent = check.text, check.optional(check.flag)

local function new_refusal(request)
  if request.expected then
    local detail = "The store has no location " .. request.code .. " for `expected` to describe."
    return outcome.refuse("policy_conflict", { detail = detail })
  elseif not request.set.priority then
    return outcome.invalid("priority", "required for a new location")
  elseif #store.get().locations >= limits.LOCATIONS then
    return outcome.invalid("code", "a store has at most " .. limits.LOCATIONS .. " locations")
  end
  return nil
end

local function start_review(code)
  local settings = store.edit_settings()
  local codes = (settings.review or { locations = {} }).locations
  if codes then
    codes[code] = true
  end
  settings.review = { pass = store.ticket(), after = "", locations = codes }
end

return batch.run(shape, function(request)
  local code = request.code
  local old = store.location(code)
  if old and request.if_absent then
    return outcome.of({ location = old })
  end
  local refusal = old and fields.refusal(old, request, code) or not old and new_refusal(request)
  if refusal then
    return refusal
  end
  -- Nothing below may refuse.
  local new =
    fields.changed(old or { code = code, sellable = true, explicit_only = false }, request)
  store.put_location(new)
  if old and (old.sellable ~= new.sellable or old.explicit_only ~= new.explicit_only) then
    start_review(code)
    return outcome.of({ location = new, follow_up = true })
  end
  return outcome.of({ location = new })
end)
