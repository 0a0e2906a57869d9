-- Makes the stock agree with what an order's lines say that they hold. It uses the recipes and
-- allocations on the lines, never today's policy.
local edits = require("lib.stock.edits")
local entry = require("lib.journal.entry")
local lines = require("lib.orders.lines")
local stock = require("lib.stock.stock")

local holdings = {}

local NONE = {}

local function visit_part(line, sku, each, visit)
  local allocations, waiting = line.allocations or NONE, line.waiting or NONE
  for index = 1, #allocations do
    visit(sku, allocations[index].location, allocations[index].quantity * each)
  end
  for index = 1, #waiting do
    visit(sku, nil, waiting[index].quantity * each, waiting[index].ticket)
  end
end

-- Calls visit(sku, location, units, ticket) for all that the lines hold. Backordered units have
-- a ticket and no location.
function holdings.each(list, visit)
  for index = 1, #list do
    local line = list[index]
    if line.components then
      for _, part in ipairs(lines.parts(line)) do
        visit_part(line, part.sku, part.quantity, visit)
      end
    elseif not line.untracked then
      visit_part(line, line.sku, 1, visit)
    end
  end
end

-- One movement for each level at which the old and the new lines differ.
function holdings.change(old, new, kind, cause)
  local changes, by_level, sign = {}, {}, -1
  local function note(sku, location, units, ticket)
    local level = location and sku .. "\t" .. location or sku
    local change = by_level[level]
    if change then
      change.units = change.units + sign * units
    else
      change = { sku = sku, location = location, units = sign * units }
      changes[#changes + 1], by_level[level] = change, change
    end
    if ticket then
      entry.set("backorders", sku .. "\t" .. ticket, { sku, ticket, cause.order_id, sign > 0 })
    end
  end
  holdings.each(old, note)
  sign = 1
  holdings.each(new, note)
  stock.load(changes)
  for _, change in ipairs(changes) do
    if change.units ~= 0 then
      edits.move(change.sku, change.location, 0, change.units, kind, cause)
    end
  end
end

-- Has the queues that an order waits in served again, since it may now use other locations.
function holdings.reconsider(order)
  holdings.each(order.lines, function(sku, location)
    if not location then
      edits.touch(sku).loosened = true
    end
  end)
end

-- Gives back all that the order holds.
function holdings.give_back(order, kind, cause)
  holdings.change(order.lines, NONE, kind, cause)
  for _, line in ipairs(order.lines) do
    lines.set_holding(line)
  end
end

return holdings
