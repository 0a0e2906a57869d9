-- Takes stock for an order: the one way in, for reserve, amend, and the revival of an expired hold.
local edits = require("lib.stock.edits")
local limits = require("lib.limits")
local stock = require("lib.stock.stock")
local store = require("lib.stock.store")

local allocation = {}

-- Most orders are new, no policy bears on them, and the best location has all that they want. The
-- general way would come to the same, at several times the cost, and is not even loaded for them.
local function take_plainly(wanted, kind, request)
  local best = store.sources(nil)[1]
  for index = 1, #wanted do
    local line = wanted[index]
    local record = stock.get(line.sku)
    if
      not stock.is_plain(record)
      or record.freed
      or line.components
      or line.untracked
      or not best
      or stock.free(record, best) < line.quantity
      or stock.spare(record) < line.quantity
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
-- Refuses, first match wins: too_large (levels to read), unknown_location, unknown_sku,
-- invalid_request, not_stocked, not_for_sale, purchase_limit, insufficient_stock, too_large (levels
-- to change). `request.force` skips not_for_sale and the next two.
function allocation.take(order, before, kind, request)
  local unknown, levels = stock.load(order.lines, limits.LEVELS_READ)
  if levels > limits.LEVELS_READ then
    return stock.size_refusal(levels)
  elseif
    not (unknown or before or order.locations) and take_plainly(order.lines, kind, request)
  then
    return nil
  end
  return require("lib.orders.placement").take(order, before, unknown, levels, kind, request)
end

-- A copy of the order in a new state, or nil and a refusal. An expired one takes its stock again.
function allocation.revived(order, state, request)
  local lines = require("lib.orders.lines")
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
