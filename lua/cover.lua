#!lua
-- Give a SKU's unallocated stock to the next of its backorders, oldest first.
--
-- Whatever frees stock only sets the SKU's `cover` to { pass, after, claimed }, because the queue
-- may be of any length. Meanwhile stock.spare keeps those units from new orders. `waiting` is the
-- ledger's next page of the queues of `skus` after ticket `after`; `last` says that it was the end.
--
-- An order that cannot use the stock yet, for want of another part or of the right location, keeps
-- its claim: `claimed` has the units of each SKU that are held back from those behind it. A pass
-- that could serve an order which needs other SKUs too starts again with their queues merged in,
-- so that a kit passes nobody who is older.
local batch = require("lib.journal.batch")
local check = require("lib.check")
local edits = require("lib.stock.edits")
local entry = require("lib.journal.entry")
local holdings = require("lib.orders.holdings")
local limits = require("lib.limits")
local lines = require("lib.orders.lines")
local orders = require("lib.orders.orders")
local outcome = require("lib.outcome")
local pool = require("lib.stock.pool")
local stock = require("lib.stock.stock")
local store = require("lib.stock.store")

local shape = {
  sku = check.text,
  pass = check.positive,
  after = check.whole,
  skus = check.list(check.text, math.huge),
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

local function offered(parts, claimed)
  local items = {}
  stock.load(parts)
  for _, part in ipairs(parts) do
    local record = stock.get(part.sku)
    items[part.sku] = pool.item(record, stock.unallocated(record) - (claimed[part.sku] or 0))
  end
  return items
end

-- Adds the SKUs that serving the line has a bearing on, and says whether any was new.
-- An unsplit order's lines all follow the first to be placed.
local function widen(claimed, order, served)
  local wider = false
  for _, line in ipairs(order.split == false and order.lines or { served }) do
    for _, part in ipairs(line.waiting and lines.parts(line) or {}) do
      wider = wider or not claimed[part.sku]
      claimed[part.sku] = claimed[part.sku] or 0
    end
  end
  return wider
end

local function covered(line, at, allocations)
  local waiting = lines.first(line.waiting, math.huge)
  waiting[at].quantity = waiting[at].quantity - lines.sum(allocations)
  if waiting[at].quantity == 0 then
    table.remove(waiting, at)
  end
  return lines.set_holding(lines.copy(line), lines.merged(line.allocations, allocations), waiting)
end

-- Gives false when the pass must start again.
local function serve(claimed, order, ticket)
  local index, at = find(order, ticket)
  if not index then
    return true
  end
  local line = order.lines[index]
  local parts, wanted = lines.parts(line), line.waiting[at].quantity
  local allocations = pool.place(offered(parts, claimed), parts, wanted, sources(order))
  allocations = order.split == false and { allocations[1] } or allocations
  if allocations[1] then
    if widen(claimed, order, line) then
      return false
    end
    order.lines[index] = covered(line, at, allocations)
    local cause = { order_id = order.order_id, actor = "backorders" }
    holdings.change({ line }, { order.lines[index] }, "cover", cause)
    orders.changed(order, "amended")
  end
  for _, part in ipairs(parts) do
    local units = (wanted - lines.sum(allocations)) * part.quantity
    claimed[part.sku] = claimed[part.sku] and claimed[part.sku] + units
  end
  return true
end

local function is_spent(claimed)
  for sku, units in pairs(claimed) do
    if stock.unallocated(stock.get(sku)) > units then
      return false
    end
  end
  return true
end

local function is_next_page(request, cover)
  local read = {}
  for _, sku in ipairs(request.skus) do
    read[sku] = true
  end
  for sku in pairs(cover.claimed) do
    if not read[sku] then
      return false
    end
  end
  return cover.after == request.after
end

-- Gives whether the pass is over.
local function serve_page(request, record, cover)
  for index, place in ipairs(request.waiting) do
    if not record.cover or is_spent(cover.claimed) then
      return true
    elseif index > 1 and entry.work >= limits.SCRIPT_WORK then
      return false
    elseif not serve(cover.claimed, orders.get(place.order_id), place.ticket) then
      cover.pass, cover.after = store.ticket(), 0
      for sku in pairs(cover.claimed) do
        cover.claimed[sku] = 0
      end
      return false
    end
    cover.after = place.ticket
  end
  -- A page that was read for an earlier pass is still in order, but may not be the last.
  return request.last and request.pass == cover.pass
end

return batch.run(shape, function(request)
  stock.load({ request })
  local record = stock.get(request.sku)
  local cover = record and record.cover
  if cover and is_next_page(request, cover) then
    record.cover = not serve_page(request, record, cover) and record.cover or nil
    edits.save(request.sku, record)
    if not record.cover then
      edits.touch(request.sku) -- Its alerts have waited for this.
    end
  end
  return outcome.of({})
end)
