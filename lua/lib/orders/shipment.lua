-- Which allocations a shipment uses up, and which shelves it leaves.
local edits = require("lib.stock.edits")
local lines = require("lib.orders.lines")
local outcome = require("lib.outcome")
local past = require("lib.stock.past")
local stock = require("lib.stock.stock")

local shipment = {}

local NONE = {}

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

-- The allocations that a line can ship from. A released order has only those that it gave back.
local function held_by(order, line)
  return (order.state == "released" and line.released or line.allocations) or NONE
end
shipment.held_by = held_by

-- Sets what each move takes off its shelf: nothing, where a later count has missed it already.
local function set_debits(order, moves, happened_ms, shortages)
  local debits = {}
  for _, move in ipairs(moves) do
    local record = stock.get(move.sku)
    local is_missed = past.is_counted(record, move.from, happened_ms)
      and not (
        order.state == "confirmed"
        and move.from == move.held_at
        and past.took_as_unshipped(record, move.from, order)
      )
    move.debit = is_missed and 0 or move.units
    local key, on_hand = move.sku .. "\t" .. move.from, stock.level(record, move.from).on_hand
    local debit = debits[key]
      or { sku = move.sku, location = move.from, requested = 0, available = on_hand }
    local was_short = debit.requested > debit.available
    debits[key], debit.requested = debit, debit.requested + move.debit
    shortages[#shortages + 1] = not was_short and debit.requested > debit.available and debit or nil
  end
end

-- A copy of the line once `units` have shipped. Their moves are added to `moves`.
local function packed(order, line, units, location, moves)
  local allocations, parts, copy = held_by(order, line), lines.parts(line), lines.copy(line)
  local used, kept = use_up(allocations, units, location)
  local origins, all_default = {}, not line.shipped
  for _, held in ipairs(allocations) do
    if used[held] > 0 then
      local from = location or held.location
      origins[#origins + 1] = { location = from, quantity = used[held] }
      all_default = all_default and from == "default"
      for _, part in ipairs(parts) do
        moves[#moves + 1] = {
          sku = part.sku,
          held_at = held.location,
          from = from,
          units = used[held] * part.quantity,
        }
      end
    end
  end
  copy.shipped = not all_default and lines.merged(lines.origins(line), origins) or nil
  copy.fulfilled = (line.fulfilled or 0) + units
  if order.state == "released" then
    copy.released = kept[1] and kept
    return copy
  end
  return lines.set_holding(copy, kept, line.waiting)
end

-- Works out a parcel of `wanted` units by SKU, or gives nil and a refusal. Changes nothing.
-- Refuses, first match wins: too_large, insufficient_on_hand
function shipment.pack(order, wanted, request)
  local parcel, shortages = { lines = {}, moves = {} }, {}
  for index, line in ipairs(order.lines) do
    local units, allocated = wanted[line.sku] or 0, lines.sum(held_by(order, line))
    if units > allocated and lines.parts(line)[1] then -- The rest is backordered.
      shortages[#shortages + 1] = { sku = line.sku, requested = units, available = allocated }
    elseif units > 0 then
      line = packed(order, line, units, request.location, parcel.moves)
    end
    parcel.lines[index] = line
  end
  local too_large = stock.changes_refusal(parcel.moves)
  if too_large then
    return nil, too_large
  end
  set_debits(order, parcel.moves, request.happened_ms, shortages)
  if shortages[1] then
    return nil, outcome.refuse("insufficient_on_hand", { shortages = shortages })
  end
  return parcel
end

function shipment.send(order, parcel, request)
  for _, move in ipairs(parcel.moves) do
    local reserved_delta = order.state == "released" and 0 or -move.units
    if move.from ~= move.held_at and reserved_delta < 0 then
      edits.move(move.sku, move.held_at, 0, reserved_delta, "fulfil", request)
      reserved_delta = 0
    end
    local reported = move.debit == 0 and -move.units or nil
    edits.move(move.sku, move.from, 0 - move.debit, reserved_delta, "fulfil", request, reported)
  end
  order.lines = parcel.lines
end

return shipment
