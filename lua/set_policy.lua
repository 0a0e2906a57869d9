#!lua
-- Change some of a SKU's policy, and create the SKU if it is new.
-- `set`, `clear` and `expected` are as lib.fields describes them.
-- Refuses, first match wins: policy_conflict, unknown_sku (of a kit's parts)
local availability = require("lib.stock.availability")
local batch = require("lib.journal.batch")
local check = require("lib.check")
local edits = require("lib.stock.edits")
local fields = require("lib.fields")
local kits = require("lib.stock.kits")
local limits = require("lib.limits")
local outcome = require("lib.outcome")
local stock = require("lib.stock.stock")

-- The fields that the rules do sums with. Any other is kept as it comes.
local units = check.optional(check.between(0, limits.LEVEL))
local shape = fields.shape({
  low_stock_threshold = units,
  safety_stock = units,
  backorder_limit = units,
  max_per_customer = units,
  components = check.optional(check.order_lines),
  tracked = check.optional(check.flag),
  active = check.optional(check.flag),
})
shape.sku = check.text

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

return batch.run(shape, function(request)
  local sku = request.sku
  stock.load_some({ request })
  local known = stock.get(sku) or edits.blank()
  local policy = fields.changed(known.policy, request)
  local unknown = stock.load(policy.components or {})
  local stale, reason = fields.refusal(known.policy, request, sku), conflict(sku, known, policy)
  if stale then
    return stale
  elseif reason then
    local detail = "The policy does not fit " .. sku .. ": " .. reason .. "."
    return outcome.refuse("policy_conflict", { detail = detail })
  elseif unknown then
    return outcome.refuse("unknown_sku", { skus = unknown })
  end
  -- Nothing below may refuse.
  local record = stock.get(sku) or edits.create(sku)
  edits.touch(sku).loosened = true
  kits.change_recipe(sku, record.policy.components, policy.components)
  record.policy = policy
  edits.save(sku, record)
  return outcome.of({ stock = { availability.reading(sku, record) } })
end)
