#!lua
-- Add stock, and create the SKUs that are new.
-- Refuses, first match wins: id_reused, unknown_location, invalid_request (a level would overflow)
local batch = require("lib.batch")
local check = require("lib.check")
local limits = require("lib.limits")
local operations = require("lib.operations")
local outcome = require("lib.outcome")
local stock = require("lib.stock")
local store = require("lib.store")

local shape = {
  id = check.text,
  operation = check.text,
  fingerprint = check.text,
  lines = check.lines({ sku = check.text, location = check.text, quantity = check.quantity }),
  reason = check.optional(check.string),
  actor = check.text,
}

local function refusal_of(lines)
  for _, line in ipairs(lines) do
    if not store.has_location(line.location) then
      return outcome.refuse("unknown_location", { locations = { line.location } })
    end
  end
  for _, line in ipairs(lines) do
    local record = stock.get(line.sku)
    local on_hand = record and stock.level(record, line.location).on_hand or 0
    if on_hand + line.quantity > limits.LEVEL then
      local detail = "`lines`: " .. line.sku .. " would have over " .. limits.LEVEL .. " on hand."
      return outcome.refuse("invalid_request", { field = "lines", detail = detail })
    end
  end
  return nil
end

local function readings(lines, created)
  local items, listed = {}, {}
  for _, line in ipairs(lines) do
    if not listed[line.sku] then
      listed[line.sku] = true
      items[#items + 1] = stock.reading(line.sku, stock.get(line.sku))
    end
  end
  return outcome.of({ created = created, stock = items })
end

return batch.run(shape, function(request)
  stock.load(request.lines)
  local seen, reused = operations.seen(request)
  if seen then
    return reused or readings(request.lines, false)
  end
  local refusal = refusal_of(request.lines)
  if refusal then
    return refusal
  end
  -- Nothing below may refuse.
  for _, line in ipairs(request.lines) do
    if not stock.get(line.sku) then
      stock.create(line.sku)
    end
    stock.move(line.sku, line.location, line.quantity, 0, "restock", request)
  end
  operations.remember(request)
  return readings(request.lines, true)
end)
