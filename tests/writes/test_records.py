"""A new kind of record needs only its own script: the journal, recall and commit take any."""

import pytest

from inventory.engine.scripts import bundle, scripts
from inventory.writes.commands import Command
from tests.support.steps import decide_only

# Gives the tally so far as `fence`, and then raises it, or removes it at 2.
TALLY = """#!lua
local batch = require("lib.journal.batch")
local outcome = require("lib.outcome")
local records = require("lib.journal.records")

return batch.run({}, function()
  local tally = records.get("x:tally") or { count = 0 }
  records.save("x:tally", tally.count < 2 and { count = tally.count + 1 })
  return outcome.of({ fence = tally.count })
end)
"""
RAISE = Command("tally", {"actor": "test"}, ["x:tally"])


@pytest.mark.parametrize("uncommitted", [(), (0,), (1, 2), (2,)])
async def test_a_record_is_kept_changed_and_removed(shop, monkeypatch, uncommitted):
    monkeypatch.setitem(scripts(), "tally", bundle(TALLY))
    seen = []
    for step in range(5):
        if step in uncommitted:
            [outcome] = (await decide_only(shop, RAISE)).outcomes()
            assert await shop.differences() == []
        else:
            outcome = await shop.store.submit(RAISE)
            await shop.lose_redis()
        seen.append(outcome.fence)
        if step + 1 in uncommitted and step not in uncommitted:
            shop.store.load_soon()  # A worker that goes a step at a time needs a live generation.
            await shop.store.batcher.drain()
    assert seen == [0, 1, 2, 0, 1]
