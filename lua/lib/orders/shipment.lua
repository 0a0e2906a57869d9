-- Which allocations a shipment uses up, and which shelves it leaves.
local edits = require("lib.stock.edits")
local lines = require("lib.orders.lines")
local stock = require("lib.stock.stock")

local shipment = {}

-- The allocations that `units` use up, and those that are left. Any at `first` go first.
local function use_up(allocations, units, first)
  local used, kept = {}, {}
  for _, held in ipairs(allocations) do
    if held.location == first then
      used[held] = math.min(units, held.quantity)
      units = units - used[held]
    end
  end
  for _, held in ipairs(allocations) do
    if not used[held] then
      used[held] = math.min(units, held.quantity)
      units = units - used[held]
    end
    if used[held] < held.quantity then
      kept[#kept + 1] = { location = held.location, quantity = held.quantity - used[held] }
    end
  end
  return used, kept
end

-- Lowers no shelf that was counted after the goods left it, since that count missed them already.
local function price(moves, shipped_ms, shortages)
  local debits = {}
  stock.load(moves)
  for _, move in ipairs(moves) do
    local level = stock.level(stock.get(move.sku), move.from)
    move.debit = shipped_ms and shipped_ms < (level.counted_ms or 0) and 0 or move.units
    local key = move.sku .. "\t" .. move.from
    local debit = debits[key]
      or { sku = move.sku, location = move.from, requested = 0, available = level.on_hand }
    local was_short = debit.requested > debit.available
    debits[key], debit.requested = debit, debit.requested + move.debit
    shortages[#shortages + 1] = not was_short and debit.requested > debit.available and debit or nil
  end
end

-- Works out a parcel of `wanted` units by SKU, and what is short for it. Changes nothing.
function shipment.pack(order, wanted, request)
  local parcel, shortages = { lines = {}, moves = {} }, {}
  for index, line in ipairs(order.lines) do
    local units, parts = wanted[line.sku] or 0, lines.parts(line)
    local allocated = lines.sum(line.allocations)
    if parts[1] and units > allocated then -- The rest is backordered.
      shortages[#shortages + 1] = { sku = line.sku, requested = units, available = allocated }
    elseif units > 0 then
      local used, kept = use_up(line.allocations or {}, units, request.location)
      for _, held in ipairs(line.allocations or {}) do
        for _, part in ipairs(used[held] > 0 and parts or {}) do
          table.insert(parcel.moves, {
            sku = part.sku,
            held_at = held.location,
            from = request.location or held.location,
            units = used[held] * part.quantity,
          })
        end
      end
      line = lines.set_holding(lines.copy(line), kept, line.waiting)
      line.fulfilled = (line.fulfilled or 0) + units
    end
    parcel.lines[index] = line
  end
  price(parcel.moves, request.shipped_ms, shortages)
  return parcel, shortages
end

function shipment.send(order, parcel, request)
  for _, move in ipairs(parcel.moves) do
    if move.from == move.held_at then
      edits.move(move.sku, move.from, 0 - move.debit, -move.units, "fulfil", request)
    else
      edits.move(move.sku, move.held_at, 0, -move.units, "fulfil", request)
      if move.debit > 0 then
        edits.move(move.sku, move.from, -move.debit, 0, "fulfil", request)
      end
    end
  end
  order.lines = parcel.lines
end

return shipment
