#!lua
-- Give a SKU's unallocated stock to the next of its backorders, oldest first.
--
-- Whatever frees stock only sets the SKU's `cover` to { pass, after = 0, claimed = 0 }, because the
-- queue may be of any length. Meanwhile `available` keeps those units from new orders. `waiting` is
-- the ledger's next page of the queue after ticket `after`, and `last` says that it was the end.
-- An order that cannot use the stock yet, for want of another part or of the right location, keeps
-- its claim: `claimed` units are held back from those behind it.
local batch = require("lib.batch")
local check = require("lib.check")
local entry = require("lib.entry")
local holdings = require("lib.holdings")
local limits = require("lib.limits")
local lines = require("lib.lines")
local orders = require("lib.orders")
local outcome = require("lib.outcome")
local pool = require("lib.pool")
local stock = require("lib.stock")
local store = require("lib.store")

local shape = {
  sku = check.text,
  pass = check.positive,
  after = check.whole,
  waiting = check.list(
    check.object({ ticket = check.positive, order_id = check.text }),
    limits.PAGE
  ),
  last = check.flag,
}

local function find(order, ticket)
  for index, line in ipairs(order.lines) do
    for at, place in ipairs(line.waiting or {}) do
      if place.ticket == ticket then
        return index, at
      end
    end
  end
  return nil
end

-- An unsplit order stays where it is.
local function sources(order)
  for _, line in ipairs(order.split == false and order.lines or {}) do
    if line.allocations then
      return store.sources({ line.allocations[1].location })
    end
  end
  return store.sources(order.locations)
end

-- A kit's other part offers nothing while its own pass has older orders still to serve.
local function offered(sku, parts, ticket)
  local items = {}
  stock.load(parts)
  for _, part in ipairs(parts) do
    local record = stock.get(part.sku)
    local budget = stock.unallocated(record) - (part.sku == sku and record.cover.claimed or 0)
    local behind = part.sku ~= sku and record.cover and record.cover.after < ticket
    items[part.sku] = pool.item(record, behind and 0 or budget)
  end
  return items
end

local function covered(line, at, allocations)
  local merged, waiting = {}, lines.first(line.waiting, math.huge)
  local by_location = {}
  for _, list in ipairs({ line.allocations or {}, allocations }) do
    for _, held in ipairs(list) do
      local total = by_location[held.location]
      if not total then
        total = { location = held.location, quantity = 0 }
        merged[#merged + 1], by_location[held.location] = total, total
      end
      total.quantity = total.quantity + held.quantity
    end
  end
  waiting[at].quantity = waiting[at].quantity - lines.sum(allocations)
  if waiting[at].quantity == 0 then
    table.remove(waiting, at)
  end
  return lines.set_holding(lines.copy(line), merged, waiting)
end

-- Gives the units of the SKU that the place still waits for.
local function serve(sku, order, ticket)
  local index, at = find(order, ticket)
  if not index then
    return 0
  end
  local line = order.lines[index]
  local parts, wanted = lines.parts(line), line.waiting[at].quantity
  local allocations = pool.place(offered(sku, parts, ticket), parts, wanted, sources(order))
  allocations = order.split == false and { allocations[1] } or allocations
  if allocations[1] then
    order.lines[index] = covered(line, at, allocations)
    local cause = { order_id = order.order_id, actor = "backorders" }
    holdings.change({ line }, { order.lines[index] }, "cover", cause)
    orders.changed(order, "amended")
  end
  return (wanted - lines.sum(allocations)) * lines.by_sku(parts)[sku].quantity
end

return batch.run(shape, function(request)
  local sku = request.sku
  stock.load({ request })
  local record = stock.get(sku)
  local cover = record and record.cover
  if not cover or cover.after ~= request.after then
    return outcome.of({})
  end
  -- A page that was read for an earlier pass is still in order, but may not be the last.
  local finished = request.last and request.pass == cover.pass
  for index, place in ipairs(request.waiting) do
    local spent = not record.cover or stock.unallocated(record) <= cover.claimed
    if spent or index > 1 and entry.work >= limits.SCRIPT_WORK then
      finished = spent
      break
    end
    cover.claimed = cover.claimed + serve(sku, orders.get(place.order_id), place.ticket)
    cover.after = place.ticket
  end
  record.cover = not finished and record.cover or nil
  stock.save(sku, record)
  stock.touch(sku, record).loosened = nil
  return outcome.of({})
end)
