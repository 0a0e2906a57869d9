-- Which locations an order's units come from. A line's `allocations` lists the units still
-- reserved, as { location, quantity }, and is nil when there are none.
local outcome = require("lib.outcome")
local stock = require("lib.stock")
local store = require("lib.store")

local allocation = {}

local function serves_all(location, lines)
  for _, line in ipairs(lines) do
    if stock.free(stock.get(line.sku), location.code) < line.quantity then
      return false
    end
  end
  return true
end

-- One location that can serve the whole order wins. Otherwise lines split, best location first.
local function sources(lines)
  local locations = store.locations()
  if #locations > 1 then
    for _, location in ipairs(locations) do
      if serves_all(location, lines) then
        return { location }
      end
    end
  end
  return locations
end

-- Refuses, first match wins: unknown_sku, insufficient_stock. Gives nil when the lines fit.
function allocation.refusal(lines)
  local unknown = stock.load(lines)
  if #unknown > 0 then
    return outcome.refuse("unknown_sku", { skus = unknown })
  end
  local shortages = {}
  for _, line in ipairs(lines) do
    local available = stock.available(stock.get(line.sku))
    if available < line.quantity then
      shortages[#shortages + 1] =
        { sku = line.sku, requested = line.quantity, available = available }
    end
  end
  return #shortages > 0 and outcome.refuse("insufficient_stock", { shortages = shortages }) or nil
end

function allocation.take(lines, request)
  local locations = sources(lines)
  for _, line in ipairs(lines) do
    local record, wanted = stock.get(line.sku), line.quantity
    line.allocations = {}
    for _, location in ipairs(locations) do
      local quantity = math.min(wanted, stock.free(record, location.code))
      if quantity > 0 then
        stock.move(line.sku, location.code, 0, quantity, "reserve", request)
        table.insert(line.allocations, { location = location.code, quantity = quantity })
        wanted = wanted - quantity
      end
    end
  end
end

function allocation.give_back(lines, kind, request)
  stock.load(lines)
  for _, line in ipairs(lines) do
    for _, held in ipairs(line.allocations or {}) do
      stock.move(line.sku, held.location, 0, -held.quantity, kind, request)
    end
    line.allocations = nil
  end
end

-- Takes units off the shelf, in the order that they were allocated.
function allocation.ship(line, quantity, request)
  local kept = {}
  for _, held in ipairs(line.allocations) do
    local shipped = math.min(quantity, held.quantity)
    if shipped > 0 then
      stock.move(line.sku, held.location, -shipped, -shipped, "fulfil", request)
      quantity, held.quantity = quantity - shipped, held.quantity - shipped
    end
    if held.quantity > 0 then
      kept[#kept + 1] = held
    end
  end
  line.allocations = #kept > 0 and kept or nil
end

return allocation
