-- What a chunk of an import would do. It changes nothing, so a preview runs it too.
-- A line is { sku, location, units?, expected_on_hand?, as_of_ms?, details, has_unshipped }.
--   units    what a count found, or with `request.received` what arrived at `as_of_ms`
--   details  { { field, value?, is_exported?, exported? } }: the SKU's policy gets each value, but
--            one that was exported only where it still has the exported value
local counting = require("lib.stock.counting")
local edits = require("lib.stock.edits")
local past = require("lib.stock.past")
local stock = require("lib.stock.stock")

local importing = {}

local function receipt(line)
  local change = { sku = line.sku, location = line.location, delta = line.units }
  past.less_counted({ change }, past.moment(line.as_of_ms))
  return change, change.reported and not change.shortfall and "counted" or nil
end

local function count(line, moved)
  local change, reason = counting.change(line, line.units, moved)
  if change and change.delta == 0 then
    change.reported = nil -- A file that agrees with the figure leaves no movement.
  end
  return change, reason
end

-- A cell has no outer spaces, and an empty one has no value.
local function as_exported(value)
  if type(value) ~= "string" then
    return value
  end
  return string.match(value, "%S.*%S") or string.match(value, "%S")
end

-- Gives the changes, as edits.shelve takes them, each with its `line`; the details to set, as
-- { sku, field, value? }; and the result that ChunkResult in inventory/contract/plans.py describes.
function importing.judge(request)
  local moved = request.received and {} or counting.moved_since(request.lines)
  local changes, details, before, after, remarks = {}, {}, {}, {}, {}
  for index, line in ipairs(request.lines) do
    local function remark(what, field)
      remarks[#remarks + 1] = what and { line = index, what = what, field = field } or nil
    end
    local known = stock.get(line.sku)
    local record = known or edits.blank()
    local on_hand, policy = stock.level(record, line.location).on_hand, record.policy
    before[index], after[index] = on_hand, on_hand
    if policy.components then
      remark("kit")
    else
      local change, reason
      if line.units then
        change, reason = (request.received and receipt or count)(line, moved)
      end
      remark(reason)
      if change then
        change.line, after[index], changes[#changes + 1] = line, on_hand + change.delta, change
        remark(not known and "new")
      end
      for _, cell in ipairs((known or change) and line.details or {}) do
        local field, present = cell.field, policy[cell.field]
        if present ~= cell.value and cell.is_exported and as_exported(present) ~= cell.exported then
          remark("stale", field)
        elseif present ~= cell.value then
          details[#details + 1] = { sku = line.sku, field = field, value = cell.value }
          remark("edited", field)
        end
      end
    end
  end
  return changes, details, { before = before, after = after, remarks = remarks[1] and remarks }
end

return importing
