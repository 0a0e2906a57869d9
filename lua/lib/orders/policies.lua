-- What SKUs' policies mean for the lines of an order that takes more. `had` is the lines that it
-- had before, by SKU.
local lines = require("lib.orders.lines")
local outcome = require("lib.outcome")
local purchases = require("lib.orders.purchases")
local stock = require("lib.stock.stock")

local policies = {}

local NONE = {}

local function grows(line, had)
  return not had[line.sku] or line.quantity > had[line.sku].quantity
end

-- A recipe, once recorded, stays. A line that is new gets today's.
local function recipe_of(line, had)
  return line.components or not had[line.sku] and stock.get(line.sku).policy.components or nil
end

-- Every part of every kit.
function policies.parts_of(wanted, had)
  local parts = {}
  for _, line in ipairs(wanted) do
    for _, component in ipairs(recipe_of(line, had) or NONE) do
      parts[#parts + 1] = component
    end
  end
  return parts
end

-- Writes their recipes on to the lines that take more, and what is tracked today: a line would
-- otherwise grow without stock. The parts are loaded.
function policies.record_recipes(wanted, had)
  for _, line in ipairs(wanted) do
    if grows(line, had) then
      local recipe = recipe_of(line, had)
      line.untracked = not recipe and stock.get(line.sku).policy.tracked == false or nil
      line.components = recipe and {}
      for index, component in ipairs(recipe or NONE) do
        local untracked = stock.get(component.sku).policy.tracked == false or nil
        line.components[index] =
          { sku = component.sku, quantity = component.quantity, untracked = untracked }
      end
    end
  end
end

-- Refuses, first match wins: not_for_sale, purchase_limit. Only growth is refused.
function policies.refusal(order, before, had)
  local inactive, limited, seen
  local function look_at(sku, more)
    local policy = stock.get(sku).policy
    if policy.active == false and more then
      inactive = inactive or {}
      inactive[#inactive + 1] = sku
    end
    if policy.max_per_customer and not (seen and seen[sku]) then
      limited, seen = limited or {}, seen or {}
      limited[#limited + 1], seen[sku] = { sku = sku, limit = policy.max_per_customer }, true
    end
  end
  for _, line in ipairs(order.lines) do
    local more = grows(line, had)
    look_at(line.sku, more)
    for _, component in ipairs(line.components or NONE) do
      look_at(component.sku, more)
    end
  end
  return inactive and outcome.refuse("not_for_sale", { skus = inactive })
    or limited and purchases.refusal(order, before, limited)
end

-- Refuses: purchase_limit, for an order that takes no more stock but now has a customer.
function policies.customer_refusal(order, before)
  local had = lines.by_sku(before.lines)
  stock.load(order.lines)
  stock.load(policies.parts_of(order.lines, had))
  return policies.refusal(order, before, had)
end

return policies
