#!lua
-- Give a SKU's unallocated stock to the next of its backorders, oldest first.
--
-- Whatever frees stock only starts a pass, because the queue may be of any length. Meanwhile
-- stock.spare keeps those units from new orders. The SKU's `cover` is
--   pass, after  the pass's number, and the last ticket that it has seen
--   claimed      the SKUs whose queues it goes through, each with the units that are held back for
--                orders which cannot use them yet, for want of another part or of the right location
--   supply?      for each of those, what was free when the pass began: { total, at }. It offers no
--                more, since the orders that it has gone past have first call on what came later
--   again?       stock has been freed since, so another pass follows
--   served?      it has covered something
--
-- `waiting` is the ledger's next page of the queues of `skus` after ticket `after`; `last` says that
-- it was the end. A pass that could serve an order which needs other SKUs that have queues starts
-- again with those merged in, so that a kit passes nobody who is older.
local backorders = require("lib.orders.backorders")
local batch = require("lib.journal.batch")
local check = require("lib.check")
local edits = require("lib.stock.edits")
local entry = require("lib.journal.entry")
local limits = require("lib.limits")
local orders = require("lib.orders.orders")
local outcome = require("lib.outcome")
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

local function new_pass(claimed, again)
  for sku in pairs(claimed) do
    claimed[sku] = 0
  end
  return { pass = store.ticket(), after = 0, claimed = claimed, again = again }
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

-- The parts of the page's orders from `first` on, as { { sku, quantity } } with what each waits for.
local function parts_from(waiting, first)
  local parts = {}
  for index = first, #waiting do
    if #parts >= limits.MERGED_QUEUES then
      break
    end
    local place = backorders.find(orders.get(waiting[index].order_id), waiting[index].ticket)
    for _, part in ipairs(place and backorders.bearing(place) or {}) do
      parts[#parts + 1] = part
    end
  end
  return parts
end

-- Merges the queues that the rest of the page needs too, rather than start again for each order.
-- After progress it lets go of those merged earlier, which would otherwise pile up.
local function wider_pass(request, cover, place, index)
  local claimed = cover.served and { [request.sku] = 0 } or cover.claimed
  local needed, later = backorders.bearing(place), parts_from(request.waiting, index + 1)
  for at = 1, stock.load_some(later) do
    needed[#needed + 1] = later[at]
  end
  for _, part in ipairs(needed) do
    if backorders.has_rivals(part) then
      claimed[part.sku] = 0
    end
  end
  return new_pass(claimed, cover.again)
end

-- Gives the pass as it then stands, or nil when it is over.
local function serve_page(request, record, cover)
  for index, waiting in ipairs(request.waiting) do
    if not record.cover or backorders.is_spent(cover) then
      return nil
    elseif index > 1 and entry.is_full() then
      return cover
    end
    local place = backorders.find(orders.get(waiting.order_id), waiting.ticket)
    if place and not backorders.is_loaded(place) then
      stock.load_some(parts_from(request.waiting, index)) -- Asks for them all in one round.
    end
    if place and not backorders.serve(cover, place) then
      return wider_pass(request, cover, place, index)
    end
    cover.after = waiting.ticket
  end
  -- A page that was read for an earlier pass is still in order, but may not be the last.
  return not (request.last and request.pass == cover.pass) and cover or nil
end

return batch.run(shape, function(request)
  stock.load({ request })
  local record = stock.get(request.sku)
  local cover = record and record.cover
  if cover and is_next_page(request, cover) then
    backorders.note_supply(cover)
    local going_on = serve_page(request, record, cover)
    record.cover = record.cover and (going_on or cover.again and new_pass({ [request.sku] = 0 }))
      or nil
    edits.save(request.sku, record)
    if not record.cover then
      edits.touch(request.sku) -- Its alerts have waited for this.
    end
  end
  return outcome.of({})
end)
