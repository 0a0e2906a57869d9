#!lua
-- Change some of a SKU's policy, and create the SKU if it is new.
-- `set` has the fields to change, and `clear` names those that go back to their defaults.
-- Refuses, first match wins: policy_conflict, unknown_sku (of a kit's parts)
local batch = require("lib.journal.batch")
local check = require("lib.check")
local edits = require("lib.stock.edits")
local limits = require("lib.limits")
local lines = require("lib.orders.lines")
local outcome = require("lib.outcome")
local readings = require("lib.stock.readings")
local stock = require("lib.stock.stock")

local units = check.optional(check.between(0, limits.LEVEL))
local shape = {
  sku = check.text,
  clear = check.list(check.text, 10),
  set = check.object({
    low_stock_threshold = units,
    safety_stock = units,
    backorder_limit = units,
    max_per_customer = units,
    components = check.optional(check.order_lines),
    tracked = check.optional(check.flag),
    active = check.optional(check.flag),
  }),
}

local function has_reserved(record)
  for _, level in pairs(record.levels) do
    if level.reserved > 0 then
      return true
    end
  end
  return record.backordered ~= nil
end

local function kit_conflict(sku, record, policy)
  for _, part in ipairs(policy.components) do
    local other = stock.get(part.sku)
    if part.sku == sku or other and other.policy.components then
      return part.sku .. " would be a kit inside a kit, and kits are one level deep"
    end
  end
  if record.kits then
    return "it is a part of another kit, and kits are one level deep"
  elseif has_reserved(record) or stock.on_hand(record) > 0 then
    return "it has stock or orders of its own, and a kit has only its parts'"
  elseif policy.safety_stock or policy.backorder_limit or policy.tracked == false then
    return "a kit takes `safety_stock`, `backorder_limit` and `tracked` from its parts"
  end
  return nil
end

local function conflict(sku, record, policy)
  if policy.components then
    return kit_conflict(sku, record, policy)
  end
  return policy.tracked == false and has_reserved(record) and "orders hold units of it" or nil
end

local function count_kits(components, step)
  for _, part in ipairs(components or {}) do
    local record = stock.get(part.sku)
    local kits = (record.kits or 0) + step
    record.kits = kits > 0 and kits or nil
    edits.save(part.sku, record)
  end
end

local function merged(policy, request)
  policy = lines.copy(policy)
  for field, value in pairs(request.set) do
    policy[field] = value
  end
  for _, field in ipairs(request.clear) do
    policy[field] = nil
  end
  return policy
end

return batch.run(shape, function(request)
  local sku = request.sku
  stock.load({ request })
  local known = stock.get(sku) or { policy = {}, levels = {} }
  local policy = merged(known.policy, request)
  stock.load(known.policy.components or {})
  local unknown = stock.load(policy.components or {})
  local reason = conflict(sku, known, policy)
  if reason then
    local detail = "The policy does not fit " .. sku .. ": " .. reason .. "."
    return outcome.refuse("policy_conflict", { detail = detail })
  elseif unknown then
    return outcome.refuse("unknown_sku", { skus = unknown })
  end
  -- Nothing below may refuse.
  local record = stock.get(sku) or edits.create(sku)
  local touch = edits.touch(sku)
  -- A SKU that starts to be counted is as good as new.
  touch.silent, touch.loosened = touch.silent or not stock.is_counted(record), true
  count_kits(record.policy.components, -1)
  record.policy = merged(record.policy, request)
  count_kits(record.policy.components, 1)
  if not stock.is_counted(record) then
    record.low, record.out = nil, nil
  end
  edits.save(sku, record)
  return outcome.of({ stock = { readings.of(sku, record) } })
end)
