-- Takes stock for an order: the one way in, for reserve, amend, and the revival of an expired hold.
local edits = require("lib.edits")
local holdings = require("lib.holdings")
local limits = require("lib.limits")
local lines = require("lib.lines")
local outcome = require("lib.outcome")
local plan = require("lib.plan")
local policies = require("lib.policies")
local stock = require("lib.stock")
local store = require("lib.store")

local allocation = {}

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

-- Most orders are new, no policy bears on them, and the best location has all that they want. The
-- plan would come to the same, at several times the cost.
local function take_plainly(wanted, kind, request)
  local best = store.sources(nil)[1]
  for index = 1, #wanted do
    local line = wanted[index]
    local record = stock.get(line.sku)
    if
      not stock.is_plain(record)
      or line.components
      or line.untracked
      or not best
      or stock.free(record, best) < line.quantity
      or stock.available(record) < line.quantity
    then
      return false
    end
  end
  for index = 1, #wanted do
    local line = wanted[index]
    line.allocations = { { location = best, quantity = line.quantity } }
    edits.move(line.sku, best, 0, line.quantity, kind, request)
  end
  return true
end

-- Makes `order` hold all its unshipped units, or gives a refusal and moves nothing. `before` is
-- the order as it was, if it holds stock; it shares no line with `order`.
-- Refuses, first match wins: unknown_location, unknown_sku, invalid_request, not_stocked,
-- not_for_sale, purchase_limit, insufficient_stock. `request.force` skips the last three.
function allocation.take(order, before, kind, request)
  local unknown = stock.load(order.lines)
  if not (unknown or before or order.locations) and take_plainly(order.lines, kind, request) then
    return nil
  end
  local held = before and before.lines or NONE
  local had = before and lines.by_sku(held) or NONE
  local refusal = store.location_refusal(order.locations)
    or unknown and outcome.refuse("unknown_sku", { skus = unknown })
  if refusal then
    return refusal
  end
  local parts = policies.record_recipes(order.lines, had)
  if #parts > limits.LINES then
    return outcome.invalid("lines", "the kits have more than " .. limits.LINES .. " parts in all")
  elseif parts[1] then
    stock.load(parts)
  end
  local needs = plan.needs(order.lines, held, request.force)
  refusal = needs_refusal(needs) or not request.force and policies.refusal(order, before, had)
  if refusal then
    return refusal
  end
  local placed, shortages = plan.make(order, needs)
  if not placed then
    return outcome.refuse("insufficient_stock", { shortages = shortages })
  end
  -- Nothing below may refuse.
  set_holdings(order.lines, placed)
  holdings.change(held, order.lines, kind, request)
  if order.split == false then
    holdings.reconsider(order)
  end
  return nil
end

-- Refuses: purchase_limit, for an order that takes no more stock but now has a customer.
function allocation.customer_refusal(order, before)
  local had = lines.by_sku(before.lines)
  stock.load(order.lines)
  stock.load(policies.record_recipes(order.lines, had))
  return policies.refusal(order, before, had)
end

-- A copy of the order in a new state, or nil and a refusal. An expired one takes its stock again.
function allocation.revived(order, state, request)
  local copy = lines.copy(order)
  copy.state = state
  if order.state ~= "expired" then
    return copy
  end
  copy.lines = {}
  for index, line in ipairs(order.lines) do
    copy.lines[index] = lines.copy(line)
  end
  local refusal = allocation.take(copy, nil, "reserve", request)
  return not refusal and copy or nil, refusal
end

return allocation
