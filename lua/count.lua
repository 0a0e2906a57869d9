#!lua
-- Set what is on hand, as lib.stock.counting describes it, and create the SKUs that are new.
-- A count older than the level's last is skipped.
-- Refuses as lib.stock.stock_operation does, invalid_request (as of the future) and count_conflict.
-- Result: { skipped? = { { sku, location, reason, on_hand } } }
local check = require("lib.check")
local counting = require("lib.stock.counting")
local limits = require("lib.limits")
local outcome = require("lib.outcome")
local past = require("lib.stock.past")
local stock = require("lib.stock.stock")
local stock_operation = require("lib.stock.stock_operation")

local level_size = check.between(0, limits.LEVEL)
local shape = {
  lines = check.lines({
    sku = check.text,
    location = check.text,
    on_hand = level_size,
    expected_on_hand = check.optional(level_size),
  }),
  as_of_ms = check.optional(check.whole),
}

local function changes_of(request)
  local refusal = past.refusal(request.as_of_ms, "as_of")
  if refusal then
    return nil, refusal
  end
  request.happened_ms = past.moment(request.as_of_ms)
  for _, line in ipairs(request.lines) do
    line.as_of_ms = request.as_of_ms
  end
  local moved = counting.moved_since(request.lines)
  local changes, skipped, conflicts = {}, {}, {}
  for _, line in ipairs(request.lines) do
    local change, reason = counting.change(line, line.on_hand, moved)
    if change then
      changes[#changes + 1] = change
    else
      local record = stock.get(line.sku)
      table.insert(reason == "conflict" and conflicts or skipped, {
        sku = line.sku,
        location = line.location,
        on_hand = record and stock.level(record, line.location).on_hand or 0,
        reason = reason ~= "conflict" and reason or nil,
      })
    end
  end
  if conflicts[1] then
    return nil, outcome.refuse("count_conflict", { conflicts = conflicts })
  end
  return changes, nil, { skipped = skipped[1] and skipped or nil }
end

return stock_operation.run({ kind = "count", creates = true, shape = shape, changes = changes_of })
