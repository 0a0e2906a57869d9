-- Stock as callers see it.
local pool = require("lib.stock.pool")
local stock = require("lib.stock.stock")
local store = require("lib.stock.store")

local readings = {}

local ANY_NUMBER = 2 ^ 53

-- A kit's counted parts, and whether all its parts are for sale.
local function parts_of(kit)
  stock.load(kit.policy.components)
  local parts, active = {}, true
  for _, component in ipairs(kit.policy.components) do
    local policy = stock.get(component.sku).policy
    parts[#parts + 1] = policy.tracked ~= false and component or nil
    active = active and policy.active ~= false
  end
  return parts, active
end

local function whole_kits(parts, locations)
  return parts[1]
    and ANY_NUMBER - select(2, pool.place(pool.offered(parts), parts, ANY_NUMBER, locations))
end

-- What a reservation from these locations could take now, without backorders. Nil for no limit.
function readings.offer(record, locations)
  local policy = record.policy
  if policy.active == false then
    return 0
  elseif policy.components then
    local parts, active = parts_of(record)
    return not active and 0 or whole_kits(parts, locations)
  elseif policy.tracked == false then
    return nil
  end
  return pool.offer(record, locations)
end

function readings.of(sku, record)
  local available
  if record.policy.components then
    local everywhere = {}
    for _, location in ipairs(store.get().locations) do
      everywhere[#everywhere + 1] = location.sellable and location.code or nil
    end
    available = whole_kits(parts_of(record), everywhere)
  elseif record.policy.tracked ~= false then
    available = stock.available(record)
  end
  return { sku = sku, available = available, record = record }
end

return readings
