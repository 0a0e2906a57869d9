-- A clock that never goes back, for leases and rate limits: the ledger's, plus every step by which
-- the store's time has been rewound (see inventory/ledger/functions/rewind.sql).
local entry = require("lib.journal.entry")
local store = require("lib.stock.store")

local steady = {}

local function rewound_ms()
  return store.get().settings.rewound_ms or 0
end

function steady.now_ms()
  return entry.now_ms + rewound_ms()
end

-- What the ledger's clock will read at that time.
function steady.on_ledger(ms)
  return ms - rewound_ms()
end

return steady
