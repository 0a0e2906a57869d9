-- Check every line, then decrement every line. KEYS are the SKUs' counters and ARGV the quantities.
for index, key in ipairs(KEYS) do
  if tonumber(redis.call("GET", key) or 0) < tonumber(ARGV[index]) then
    return 0
  end
end
for index, key in ipairs(KEYS) do
  redis.call("DECRBY", key, ARGV[index])
end
return 1
