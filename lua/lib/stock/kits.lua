-- Finds the kits whose figures change with a part's. The ledger has a record `k:PART<tab>KIT` for
-- each part of each kit, and the part's own record has
--   kits       how many kits it is in
--   kit_skus?  which, while they are few. Those are looked at in the call that changes the part
--   kit_pass?  { number, after, left }. Otherwise review_kits.lua goes round them, a page at a time,
--              until it has seen `left` more. A change to the part only makes that a whole round
--              again, so a sale costs the same however many kits there are
local availability = require("lib.stock.availability")
local edits = require("lib.stock.edits")
local limits = require("lib.limits")
local records = require("lib.journal.records")
local stock = require("lib.stock.stock")
local store = require("lib.stock.store")

local kits = {}

local NONE = {}

-- Has the figures of these SKUs, { { sku } }, announced where they have changed. Gives how many of
-- them it came to.
function kits.look_at(list)
  local count = stock.load_some(list)
  for index = 1, count do
    local record = stock.get(list[index].sku)
    local figure = availability.figure(record) or false
    if figure ~= record.announced or record.out and figure ~= 0 then -- Its alert was held back.
      edits.touch(list[index].sku)
    end
  end
  return count
end

-- Takes the parts that a call has changed, as { { sku, record } }.
function kits.follow(parts)
  local named, listed = {}, {}
  for _, part in ipairs(parts) do
    for _, sku in ipairs(part.record.kit_skus or NONE) do
      named[#named + 1], listed[sku] = not listed[sku] and { sku = sku } or nil, true
    end
  end
  local all_seen = kits.look_at(named) == #named
  for _, part in ipairs(parts) do
    local record, pass = part.record, part.record.kit_pass
    if not (all_seen and record.kit_skus) and (not pass or pass.left < record.kits) then
      record.kit_pass = pass or { number = store.ticket(), after = "" }
      record.kit_pass.left = record.kits
      edits.save(part.sku, record)
    end
  end
end

local function set_member(sku, kit, is_member)
  local record = stock.get(sku)
  local count = (record.kits or 0) + (is_member and 1 or -1)
  local skus = { is_member and kit or nil }
  for _, other in ipairs(record.kit_skus or NONE) do
    skus[#skus + 1] = other ~= kit and other or nil
  end
  record.kits = count > 0 and count or nil
  record.kit_skus = record.kits and #skus == count and count <= limits.FEW_KITS and skus or nil
  -- A page that was read before this change would no longer be the next.
  local pass = record.kits and record.kit_pass
  record.kit_pass = pass and { number = store.ticket(), after = pass.after, left = count }
  records.save("k:" .. sku .. "\t" .. kit, is_member and {})
  edits.save(sku, record)
end

-- Either recipe may be nil. The parts of both are loaded.
function kits.change_recipe(kit, old, new)
  local was, is = {}, {}
  for _, part in ipairs(old or NONE) do
    was[part.sku] = true
  end
  for _, part in ipairs(new or NONE) do
    is[part.sku] = true
    if not was[part.sku] then
      set_member(part.sku, kit, true)
    end
  end
  for _, part in ipairs(old or NONE) do
    if not is[part.sku] then
      set_member(part.sku, kit, false)
    end
  end
end

return kits
