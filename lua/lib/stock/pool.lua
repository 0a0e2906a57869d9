-- Scratch arithmetic for placing an order's units. It changes no record.
-- A pool maps each SKU to { record, budget, own, taken }:
--   budget  units that may still be placed, wherever they are. It keeps safety stock, and what
--           backorders have a claim on, from being offered
--   own     units by location that the order holds already, and so may have again
--   taken   units by location that have been placed from this pool
local stock = require("lib.stock.stock")

local pool = {}

local NONE = {}

function pool.item(record, budget, own)
  return { record = record, budget = budget, own = own or NONE, taken = {} }
end

function pool.usable(item, location)
  local free = stock.free(item.record, location)
  return (free > 0 and free or 0) + (item.own[location] or 0) - (item.taken[location] or 0)
end

-- The most of one SKU that could be placed at these locations.
function pool.reach(item, locations)
  local total = 0
  for index = 1, #locations do
    total = total + pool.usable(item, locations[index])
    if total >= item.budget then
      return item.budget
    end
  end
  return total
end

-- Places up to `wanted` units, best location first, each unit's parts all at one location.
-- Gives the allocations, and how many units are left over.
function pool.place(items, parts, wanted, locations)
  local allocations = {}
  for _, location in ipairs(locations) do
    local units = wanted
    for _, part in ipairs(parts) do
      local item = items[part.sku]
      local most = math.min(item.budget, pool.usable(item, location))
      units = math.min(units, math.floor(most / part.quantity))
    end
    if units > 0 then
      for _, part in ipairs(parts) do
        local item, count = items[part.sku], units * part.quantity
        item.budget, item.taken[location] = item.budget - count, (item.taken[location] or 0) + count
      end
      allocations[#allocations + 1] = { location = location, quantity = units }
      wanted = wanted - units
      if wanted == 0 then
        break
      end
    end
  end
  return allocations, wanted
end

return pool
