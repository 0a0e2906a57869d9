-- The general way of lib.orders.allocation: kits, policies, several locations, backorders, and orders
-- that hold stock already.
local holdings = require("lib.orders.holdings")
local limits = require("lib.limits")
local lines = require("lib.orders.lines")
local outcome = require("lib.outcome")
local plan = require("lib.orders.plan")
local policies = require("lib.orders.policies")
local stock = require("lib.stock.stock")
local store = require("lib.stock.store")

local placement = {}

local NONE = {}

-- An order's old recipe may name a SKU that has since become a kit.
local function needs_refusal(needs)
  for _, need in ipairs(needs) do
    if need.record.policy.components and need.units > 0 then
      return outcome.refuse("not_stocked", { skus = { need.sku } })
    elseif need.units + (need.record.backordered or 0) > limits.QUANTITY * limits.LINES then
      return outcome.invalid("lines", "more of " .. need.sku .. " than can be counted")
    end
  end
  return nil
end

-- Units that were waiting keep their places in the queue, and any more go to its end.
local function set_holdings(wanted, placed)
  for index, line in ipairs(wanted) do
    if placed[index] then
      local left, waiting = lines.unshipped(line) - lines.sum(placed[index]), nil
      if left > 0 then
        waiting = lines.first(line.waiting, left) or {}
        left = left - lines.sum(waiting)
        waiting[#waiting + 1] = left > 0 and { ticket = store.ticket(), quantity = left } or nil
      end
      lines.set_holding(line, placed[index], waiting)
    end
  end
end

-- As allocation.take, once the lines' SKUs are loaded. `unknown` and `levels` are as stock.load
-- gave them.
function placement.take(order, before, unknown, levels, kind, request)
  local held = before and before.lines or NONE
  local had = before and lines.by_sku(held) or NONE
  local refusal = store.location_refusal(order.locations)
    or unknown and outcome.refuse("unknown_sku", { skus = unknown })
  if refusal then
    return refusal
  end
  local parts = policies.parts_of(order.lines, had)
  if #parts > limits.LINES then
    return outcome.invalid("lines", "the kits have more than " .. limits.LINES .. " parts in all")
  elseif parts[1] then
    refusal = stock.size_refusal(levels + select(2, stock.load(parts, limits.LEVELS_READ - levels)))
    if refusal then
      return refusal
    end
  end
  policies.record_recipes(order.lines, had)
  local needs = plan.needs(order.lines, held, request.force)
  refusal = needs_refusal(needs) or not request.force and policies.refusal(order, before, had)
  if refusal then
    return refusal
  end
  local placed, shortages = plan.make(order, needs)
  if not placed then
    return outcome.refuse("insufficient_stock", { shortages = shortages })
  elseif placed.levels > limits.LEVELS_CHANGED then
    local detail = "The order would draw on over %d levels, which is one for each location that "
      .. "serves each SKU. Split it, or name fewer `locations`."
    return outcome.refuse("too_large", { detail = detail:format(limits.LEVELS_CHANGED) })
  end
  -- Nothing below may refuse.
  set_holdings(order.lines, placed)
  holdings.change(held, order.lines, kind, request)
  if order.split == false then
    holdings.reconsider(order)
  end
  return nil
end

return placement
