-- Which of an order's lines a return comes off, and which shelves it goes back to. It goes by the
-- recipes on the order, which are what was shipped. It changes no record.
local lines = require("lib.orders.lines")

local returns = {}

local NONE = {}

local function whole_left(line)
  return (line.fulfilled or 0) - (line.returned or 0)
end

local function part_left(line, part)
  return whole_left(line) * part.quantity - lines.returned_part(line, part.sku)
end

-- Where each SKU can come off, in turn, as { line, part? }: its own line, and then kits' lines.
local function sources_by_sku(order_lines)
  local sources = {}
  for _, line in ipairs(order_lines) do
    sources[line.sku] = { { line = line } }
  end
  for _, line in ipairs(order_lines) do
    for _, part in ipairs(line.components or NONE) do
      sources[part.sku] = sources[part.sku] or {}
      table.insert(sources[part.sku], { line = line, part = part })
    end
  end
  return sources
end

local function left_at(source)
  local line = source.line
  if source.part then
    return part_left(line, source.part)
  end
  local left = whole_left(line)
  for _, part in ipairs(line.returned_parts and line.components or NONE) do
    left = math.min(left, math.floor(part_left(line, part) / part.quantity))
  end
  return left
end

-- Parts that add up to whole kits become those.
local function take_part(line, taken, units)
  local back, whole, rest = {}, math.huge, {}
  for index, part in ipairs(line.components) do
    back[index] = lines.returned_part(line, part.sku) + (part == taken and units or 0)
    whole = math.min(whole, math.floor(back[index] / part.quantity))
  end
  for index, part in ipairs(line.components) do
    local quantity = back[index] - whole * part.quantity
    rest[#rest + 1] = quantity > 0 and { sku = part.sku, quantity = quantity } or nil
  end
  line.returned = whole > 0 and (line.returned or 0) + whole or line.returned
  line.returned_parts = rest[1] and rest
end

-- Takes what it can of a wanted line, adds that to `items`, and gives how much it was.
local function take(wanted, sources, items)
  local taken = 0
  for _, source in ipairs(sources) do
    local line, units = source.line, math.min(wanted.quantity - taken, left_at(source))
    if units > 0 then
      if source.part then
        take_part(line, source.part, units)
      else
        line.returned = (line.returned or 0) + units
      end
      items[#items + 1], taken = { line = line, part = source.part, units = units }, taken + units
    end
  end
  return taken
end

-- Gives the order's lines as they would be; what comes back, as { { line, part?, units } }; and
-- the wanted lines that ask for too much. Whole kits go first, since parts can come from anywhere.
function returns.unpack(order_lines, wanted_lines)
  local after, items, excess = {}, {}, {}
  for index, line in ipairs(order_lines) do
    after[index] = lines.copy(line)
  end
  local by_sku = sources_by_sku(after)
  for _, kits in ipairs({ true, false }) do
    for _, wanted in ipairs(wanted_lines) do
      local sources = by_sku[wanted.sku] or NONE
      local first = sources[1]
      if kits == (first ~= nil and not first.part and first.line.components ~= nil) then
        local taken = take(wanted, sources, items)
        if taken < wanted.quantity then
          excess[#excess + 1] = { sku = wanted.sku, requested = wanted.quantity, remaining = taken }
        end
      end
    end
  end
  return after, items, excess
end

-- Where `units` of one of a line's parts go back to, as allocations, or nil when that is in doubt.
local function destinations(line, part, units, location)
  local origins = lines.origins(line)
  local all_known = lines.sum(origins) == line.fulfilled
  if location or all_known and not origins[2] then
    return { { location = location or origins[1].location, quantity = units } }
  elseif units ~= line.fulfilled * part.quantity or not all_known then
    return nil
  end
  local all = {}
  for index, origin in ipairs(origins) do
    all[index] = { location = origin.location, quantity = origin.quantity * part.quantity }
  end
  return all
end

-- What comes back to the shelves, as { { line, part, units } } with each of a line's parts once.
local function counted_parts(items)
  local totals, by_name = {}, {}
  for _, item in ipairs(items) do
    for _, part in ipairs(item.part and { item.part } or lines.parts(item.line)) do
      local name = item.line.sku .. "\t" .. part.sku
      if not by_name[name] then
        by_name[name] = { line = item.line, part = part, units = 0 }
        totals[#totals + 1] = not part.untracked and by_name[name] or nil
      end
      by_name[name].units = by_name[name].units + item.units * (item.part and 1 or part.quantity)
    end
  end
  return totals
end

-- The changes to levels, { { sku, location, delta } }, or nil and a SKU whose shelf is in doubt.
function returns.changes(items, location)
  local changes, by_level = {}, {}
  for _, total in ipairs(counted_parts(items)) do
    local places = destinations(total.line, total.part, total.units, location)
    if not places then
      return nil, total.line.sku
    end
    for _, place in ipairs(places) do
      local level = total.part.sku .. "\t" .. place.location
      if not by_level[level] then
        by_level[level] = { sku = total.part.sku, location = place.location, delta = 0 }
        changes[#changes + 1] = by_level[level]
      end
      by_level[level].delta = by_level[level].delta + place.quantity
    end
  end
  return changes
end

return returns
