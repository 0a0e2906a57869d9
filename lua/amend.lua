#!lua
-- Give an order a new set of lines, new locations, or its customer. Refused, the old hold stands.
-- Refuses, first match wins: not_found, reservation_released, lock_lost, locked, already_fulfilled,
-- already_confirmed, wrong_state, version_conflict, invalid_request (another customer),
-- below_fulfilled, and as lib.orders.allocation does. A reduction skips lib.orders.allocation, so it succeeds.
local allocation = require("lib.orders.allocation")
local batch = require("lib.journal.batch")
local check = require("lib.check")
local entry = require("lib.journal.entry")
local holdings = require("lib.orders.holdings")
local lines = require("lib.orders.lines")
local locks = require("lib.orders.locks")
local orders = require("lib.orders.orders")
local outcome = require("lib.outcome")
local policies = require("lib.orders.policies")

local shape = {
  order_id = check.text,
  lines = check.order_lines,
  fingerprint = check.text,
  expected_version = check.optional(check.positive),
  customer_id = check.optional(check.text),
  locations = check.codes,
  split = check.optional(check.flag),
  if_state = check.optional(check.text),
  lock_token = check.optional(check.text),
  actor = check.text,
}

local function content_refusal(request, order)
  if request.expected_version and request.expected_version ~= order.version then
    return outcome.refuse("version_conflict", { version = order.version })
  elseif order.customer_id and (request.customer_id or order.customer_id) ~= order.customer_id then
    return outcome.invalid("customer_id", "the order has another customer already")
  end
  local wanted, below = lines.by_sku(request.lines), {}
  for _, line in ipairs(order.lines) do
    local quantity = wanted[line.sku] and wanted[line.sku].quantity or 0
    if quantity < (line.fulfilled or 0) then
      below[#below + 1] = { sku = line.sku, requested = quantity, fulfilled = line.fulfilled }
    end
  end
  return below[1] and outcome.refuse("below_fulfilled", { lines = below }) or nil
end

-- The order as it is asked to be; whether that is any change; and whether it needs allocating.
local function draft_of(request, order)
  local draft, old = lines.copy(order), lines.by_sku(order.lines)
  draft.customer_id = order.customer_id or request.customer_id
  draft.locations, draft.lines = request.locations or order.locations, {}
  if request.split ~= nil then
    draft.split = request.split
  end
  local takes = order.state == "expired"
    or (draft.split == false) ~= (order.split == false)
    or table.concat(draft.locations or {}, "\t") ~= table.concat(order.locations or {}, "\t")
  local reduces = #request.lines < #order.lines
  for index, wanted in ipairs(request.lines) do
    local line = old[wanted.sku]
    takes = takes or not line or wanted.quantity > line.quantity
    reduces = reduces or line and wanted.quantity < line.quantity
    line = line and lines.trimmed(line, wanted.quantity - (line.fulfilled or 0)) or wanted
    line.quantity, draft.lines[index] = wanted.quantity, line
  end
  return draft, takes or reduces or draft.customer_id ~= order.customer_id, takes
end

local function has_left_a_location(old, new)
  local held, places = {}, new.allocations or {}
  for _, place in ipairs(places) do
    held[place.location] = place.quantity
  end
  for _, place in ipairs(old.allocations or {}) do
    local is_elsewhere = #places > (held[place.location] and 1 or 0)
    if is_elsewhere and (held[place.location] or 0) < place.quantity then
      return true
    end
  end
  return false
end

-- A parcel may have left a paid order already, and its notice would then not mean today's lines.
local function note_for_late_news(order, draft)
  local new = lines.by_sku(draft.lines)
  draft.resized_ms = #draft.lines ~= #order.lines and entry.now_ms or draft.resized_ms
  for _, old in ipairs(order.lines) do
    local line = new[old.sku] or {}
    draft.resized_ms = line.quantity ~= old.quantity and entry.now_ms or draft.resized_ms
    draft.moved_ms = has_left_a_location(old, line) and entry.now_ms or draft.moved_ms
  end
end

local function amend(request, order)
  local last, expected = order.amended, request.expected_version
  if order.state == "released" then
    return outcome.refuse("reservation_released")
  elseif last and last.from == expected and last.fingerprint == request.fingerprint then
    return orders.unchanged(order)
  end
  local refusal = locks.refusal(order, request.lock_token)
    or orders.state_refusal(order, request.if_state)
    or content_refusal(request, order)
  if refusal then
    return refusal
  end
  local draft, changes, takes = draft_of(request, order)
  if not changes then
    return orders.unchanged(order)
  end
  local expired = order.state == "expired"
  if expired then
    draft.state, draft.renewed_ms = "held", entry.now_ms
    draft.expires_ms = entry.now_ms + order.ttl_ms
  end
  if takes then
    refusal = allocation.take(draft, not expired and order or nil, "amend", request)
  elseif draft.customer_id ~= order.customer_id then
    refusal = policies.customer_refusal(draft, order)
  end
  if refusal then
    return refusal
  elseif not takes then
    holdings.change(order.lines, draft.lines, "amend", request)
  end
  holdings.reconsider(draft)
  if order.state == "confirmed" then
    note_for_late_news(order, draft)
  end
  draft.amended = expected and { from = expected, fingerprint = request.fingerprint }
  orders.finish_if_shipped(draft)
  return orders.changed(draft, "amended")
end

return batch.run(shape, orders.existing(amend))
