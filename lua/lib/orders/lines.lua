-- An order's line: { sku, quantity, fulfilled?, returned?, backordered?, untracked? }, and these
-- lists. Quantities are of the line's SKU, so a kit's are whole kits.
--   components      the kit's recipe when it was held: { { sku, quantity, untracked? } }
--   allocations     units still reserved at a location: { { location, quantity } }
--   waiting         the backordered units, by their places in the queue: { { ticket, quantity } }
--   released        the allocations that a paid order gave back, and that may have shipped even so
--   shipped         where its units left from, like allocations. None if all left from `default`.
--                   Units whose origin is not known are left out
--   returned_parts  parts that came back beyond the whole kits in `returned`: { { sku, quantity } }
-- Empty lists are left out, because they would be stored as objects.
local lines = {}

function lines.unshipped(line)
  return line.quantity - (line.fulfilled or 0)
end

function lines.by_sku(list)
  local found = {}
  for _, line in ipairs(list) do
    found[line.sku] = line
  end
  return found
end

-- The counted stock that one unit of the line takes, as { { sku, quantity } }.
function lines.parts(line)
  if not line.components then
    return { not line.untracked and { sku = line.sku, quantity = 1 } or nil }
  end
  local parts = {}
  for _, component in ipairs(line.components) do
    parts[#parts + 1] = not component.untracked and component or nil
  end
  return parts
end

function lines.sum(portions)
  local total = 0
  for index = 1, portions and #portions or 0 do
    total = total + portions[index].quantity
  end
  return total
end

function lines.copy(line)
  local copy = {}
  for field, value in pairs(line) do
    copy[field] = value
  end
  return copy
end

-- The first `units` of a list of allocations or of waiting places, or nil for none.
function lines.first(portions, units)
  if not portions then
    return nil
  end
  local kept = {}
  for _, portion in ipairs(portions) do
    if units > 0 then
      kept[#kept + 1] = lines.copy(portion)
      kept[#kept].quantity = math.min(units, portion.quantity)
      units = units - portion.quantity
    end
  end
  return kept[1] and kept or nil
end

-- Two lists of allocations as one, with each location once.
function lines.merged(first, second)
  local merged, by_location = {}, {}
  for _, list in ipairs({ first or {}, second }) do
    for _, portion in ipairs(list) do
      local total = by_location[portion.location]
      if not total then
        total = { location = portion.location, quantity = 0 }
        merged[#merged + 1], by_location[portion.location] = total, total
      end
      total.quantity = total.quantity + portion.quantity
    end
  end
  return merged
end

-- Where the line's shipped units left from, or nil when none has.
function lines.origins(line)
  return line.shipped or line.fulfilled and { { location = "default", quantity = line.fulfilled } }
end

function lines.returned_part(line, sku)
  for _, part in ipairs(line.returned_parts or {}) do
    if part.sku == sku then
      return part.quantity
    end
  end
  return 0
end

function lines.set_holding(line, allocations, waiting)
  line.allocations = allocations and allocations[1] and allocations or nil
  line.waiting = waiting and waiting[1] and waiting or nil
  line.backordered = line.waiting and lines.sum(waiting)
  return line
end

-- A copy that holds at most `units`. Backordered units go first, and the newest of those.
function lines.trimmed(line, units)
  if not line.waiting and lines.sum(line.allocations) <= units then
    return lines.copy(line)
  end
  local waiting = lines.first(line.waiting, units - lines.sum(line.allocations))
  return lines.set_holding(lines.copy(line), lines.first(line.allocations, units), waiting)
end

return lines
