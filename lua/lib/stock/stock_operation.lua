-- What restock, adjust, count and transfer share: once, all lines or none, and the same answer.
-- Each refuses, first match wins: id_reused, too_large, invalid_request (it happened in the
-- future), unknown_location, unknown_sku (unless it creates SKUs), not_stocked, and then whatever its own rule refuses.
local availability = require("lib.stock.availability")
local batch = require("lib.journal.batch")
local check = require("lib.check")
local edits = require("lib.stock.edits")
local limits = require("lib.limits")
local operations = require("lib.journal.operations")
local outcome = require("lib.outcome")
local past = require("lib.stock.past")
local stock = require("lib.stock.stock")
local store = require("lib.stock.store")

local stock_operation = {}

-- A SKU's levels must sum to no more digits than JSON keeps here.
local SKU_TOTAL = 50 * limits.LEVEL

-- Refuses: not_stocked. A kit has no stock of its own.
function stock_operation.kit_refusal(lines)
  local kits = {}
  for _, line in ipairs(lines) do
    local record = stock.get(line.sku)
    kits[#kits + 1] = record and record.policy.components and line.sku or nil
  end
  return kits[1] and outcome.refuse("not_stocked", { skus = kits }) or nil
end

-- Refuses changes, { { sku, location, delta } } with each level once, that a level cannot take:
-- insufficient_on_hand below zero, and invalid_request past the limits.
function stock_operation.bounds_refusal(changes)
  local shortages, totals = {}, {}
  for _, change in ipairs(changes) do
    local sku, record = change.sku, stock.get(change.sku)
    local on_hand = record and stock.level(record, change.location).on_hand or 0
    totals[sku] = (totals[sku] or record and stock.on_hand(record) or 0) + change.delta
    if on_hand + change.delta > limits.LEVEL or totals[sku] > SKU_TOTAL then
      return outcome.invalid("lines", "more of " .. sku .. " on hand than can be counted")
    elseif on_hand + change.delta < 0 then
      shortages[#shortages + 1] =
        { sku = sku, location = change.location, requested = -change.delta, available = on_hand }
    end
  end
  return shortages[1] and outcome.refuse("insufficient_on_hand", { shortages = shortages }) or nil
end

-- With many levels it only names the SKUs, and the worker reads them a few at a time.
local function answer(request, created, result, levels)
  local items, skus, listed = {}, {}, {}
  for _, line in ipairs(request.lines) do
    if not listed[line.sku] and levels > limits.LEVELS_ANSWERED then
      skus[#skus + 1] = line.sku
    elseif not listed[line.sku] and stock.get(line.sku) then
      items[#items + 1] = availability.reading(line.sku, stock.get(line.sku))
    end
    listed[line.sku] = true
  end
  local fields = { created = created, result = result, stock = items[1] and items }
  fields.unread = skus[1] and skus
  return outcome.of(fields)
end

local function first_refusal(request, unknown, rule)
  local codes = { request.from, request.to }
  for _, line in ipairs(request.lines) do
    codes[#codes + 1] = line.location
  end
  return past.refusal(request.happened_ms, "happened_at")
    or store.location_refusal(codes)
    or unknown and not rule.creates and outcome.refuse("unknown_sku", { skus = unknown })
    or stock_operation.kit_refusal(request.lines)
end

-- `rule` is { kind, shape, creates?, changes }. changes(request) gives the changes to make, as
-- edits.shelve takes them, or nil and a refusal; and, third, a result that a repeat must give again.
function stock_operation.run(rule)
  local shape = rule.shape
  shape.id, shape.operation, shape.fingerprint = check.text, check.text, check.text
  shape.reason, shape.actor = check.optional(check.string), check.text
  shape.happened_ms = check.optional(check.whole)
  return batch.run(shape, function(request)
    local unknown, levels = stock.load(request.lines, limits.LEVELS_READ)
    local earlier, reused = operations.earlier(request)
    if earlier then
      return reused or answer(request, false, earlier.result, levels)
    end
    local changes, result
    local refusal = stock.size_refusal(levels) or first_refusal(request, unknown, rule)
    if not refusal then
      request.happened_ms = past.moment(request.happened_ms)
      changes, refusal, result = rule.changes(request)
    end
    refusal = refusal or stock_operation.bounds_refusal(changes)
    if refusal then
      return refusal
    end
    -- Nothing below may refuse.
    for _, change in ipairs(changes) do
      if not stock.get(change.sku) then
        edits.create(change.sku)
      end
      edits.shelve(change, rule.kind, request)
    end
    operations.remember(request, result)
    return answer(request, true, result, levels)
  end)
end

return stock_operation
