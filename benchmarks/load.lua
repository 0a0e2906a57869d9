-- Requests for wrk. Arguments: a name for the run, a file for the ids that were answered 201, the
-- keys to take turns with (joined by commas), a shape, and how many SKUs it draws from.
local run, keys, make, skus
local count, answered, statuses = 0, {}, {}

local function order(lines)
  count = count + 1
  return '{"order_id":"' .. run .. "-" .. count .. '","lines":[' .. lines .. "]}"
end

local function line(sku)
  return '{"sku":"' .. sku .. '","quantity":1}'
end

local function any_sku()
  return "S" .. math.random(0, skus - 1)
end

local function list(size, item)
  local items = {}
  for index = 1, size do
    items[index] = item()
  end
  return table.concat(items, ",")
end

local shapes = {
  hot = function()
    return "/v1/reservations", order(line("HOT"))
  end,
  sold_out = function()
    return "/v1/reservations", order(line("GONE"))
  end,
  three_lines = function()
    return "/v1/reservations", order(list(3, function()
      return line(any_sku())
    end))
  end,
  batch = function()
    return "/v1/batch/reservations", '{"reservations":[' .. list(100, function()
      return order(line("HOT"))
    end) .. "]}"
  end,
  availability = function()
    return "/v1/availability", '{"skus":[' .. list(100, function()
      return '"' .. any_sku() .. '"'
    end) .. "]}"
  end,
}

function init(arguments)
  run, keys, make, skus = arguments[1], {}, shapes[arguments[4]], tonumber(arguments[5])
  for key in arguments[3]:gmatch("[^,]+") do
    keys[#keys + 1] = " HTTP/1.1\r\nHost: " .. wrk.headers.Host .. "\r\nAuthorization: Bearer " .. key
      .. "\r\nContent-Type: application/json\r\nContent-Length: "
  end
  math.randomseed(tonumber(run:sub(1, 7), 16))
  -- Globals, because that is all that `done` can read from a thread.
  ids_file, all_answered, all_statuses = arguments[2], answered, statuses
end

function request()
  local path, body = make()
  -- wrk.format would take several times as long, on the cores that the servers need.
  return "POST " .. path .. keys[math.random(#keys)] .. #body .. "\r\n\r\n" .. body
end

function response(status, _, body)
  statuses["s" .. status] = (statuses["s" .. status] or 0) + 1
  if status < 300 then
    local _, before = body:find('"order_id":"', 1, true)
    while before do
      local after = body:find('"', before + 1, true)
      answered[#answered + 1] = body:sub(before + 1, after - 1)
      _, before = body:find('"order_id":"', after, true)
    end
  end
end

local threads = {}

function setup(thread)
  threads[#threads + 1] = thread
end

function done(summary, latency)
  local file = assert(io.open(threads[1]:get("ids_file"), "w"))
  for _, id in ipairs(threads[1]:get("all_answered")) do
    file:write(id, "\n")
  end
  file:close()
  local counts, errors = {}, summary.errors
  for status, times in pairs(threads[1]:get("all_statuses")) do
    counts[#counts + 1] = '"' .. status:sub(2) .. '":' .. times
  end
  print(string.format(
    '{"seconds":%f,"p50_ms":%f,"p99_ms":%f,"lost":%d,"statuses":{%s}}',
    summary.duration / 1e6,
    latency:percentile(50) / 1000,
    latency:percentile(99) / 1000,
    errors.connect + errors.read + errors.write + errors.timeout,
    table.concat(counts, ",")
  ))
end
