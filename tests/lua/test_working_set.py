"""load, read, inspect and forget, and what every script shares."""

import json
import re

import pytest
from msgspec.structs import replace

from inventory.engine.scripts import scripts


def offers(*skus):
    return json.dumps({"view": "offer", "names": [f"s:{sku}" for sku in skus]})


async def test_load_adopts_a_recalled_sku_only_if_it_is_absent(lua):
    stale = await lua.record("s:A")
    stale["levels"]["default"]["on_hand"] = 77
    lua.recalled |= {"s:A": json.dumps(stale), "s:C": json.dumps(stale)}
    lua.commit()
    await lua.run("load", lines=[{"sku": "A"}, {"sku": "C"}])
    assert (await lua.level("A"), await lua.level("C")) == ((10, 0), (77, 0))
    assert lua.last.entries == []


async def test_read_tells_unloaded_from_zero_and_will_not_answer_from_behind(lua):
    await lua.reserve("o", {"A": 10})
    assert await lua.raw("read", offers("A")) is None  # Nothing has been committed yet.
    lua.commit()
    assert json.loads(await lua.raw("read", offers("A", "C", "B"))) == [0, None, 10]
    lua.head = replace(lua.head, seq=9)
    assert await lua.raw("read", offers("A")) is None


async def test_read_takes_at_most_500_skus(lua):
    assert "bad argument: names" in str(await lua.raw("read", offers(*["A"] * 501)))


async def test_inspect_shows_records_with_the_uncommitted_entries(lua):
    lua.commit()
    await lua.reserve("o", {"A": 1})
    doubt, entries, (held, absent) = await lua.raw("inspect", '["s:A", "s:none"]')
    assert (doubt, [entry[0] for entry in entries]) == (b"", [b"2-0"])
    assert (json.loads(held), absent) == (await lua.record("s:A"), None)


async def test_forget_keeps_the_entries_after_the_committed_head(lua):
    await lua.reserve("done", {"A": 1})
    lua.commit()
    await lua.reserve("busy", {"A": 1})
    assert await lua.raw("forget") == 0
    fields, entries = await lua.contents()
    assert sorted(fields) == [b"head", b"j:3", b"s:A", b"s:B", b"t:"]
    assert [entry_id for entry_id, _ in entries] == [b"3-0"]


async def test_the_last_uncommitted_change_of_a_record_wins_over_the_recall(lua):
    held = (await lua.reserve("o", {"A": 1}))["order"]
    lua.commit()
    lua.recalled["o:o"] = json.dumps(held)
    await lua.run("extend", order_id="o", ttl_ms=5000)
    await lua.run("confirm", order_id="o")
    await lua.reserve("another", {"A": 1})
    order = (await lua.reserve("o", {"A": 1}))["order"]
    assert (order["state"], order["version"]) == ("confirmed", 3)


async def test_forget_does_nothing_for_a_head_from_another_history(lua):
    await lua.reserve("o", {"A": 1})
    lua.head = replace(lua.head, seq=1, token="another")
    before = await lua.contents()
    await lua.raw("forget")
    assert await lua.contents() == before


@pytest.mark.parametrize(
    ("ledger", "reason"),
    [({"seq": 2}, b"behind"), ({"seq": 1}, b"diverged"), ({"token": "another"}, b"diverged")],
)
async def test_no_write_is_decided_on_a_history_without_the_ledgers_head(lua, ledger, reason):
    lua.head = replace(lua.head, **ledger)
    decision = await lua.call("reserve", lua.order("o", {"A": 1}))
    assert (decision.status, decision.payload) == ("disagree", reason)


async def test_missing_keys_are_made_only_while_the_generation_is_starting(lua):
    lua.commit()
    await lua.engine.redis.delete(lua.state)
    assert (await lua.call("load", {"lines": []})).payload == b"missing_keys"
    lua.head = replace(lua.head, starting=True)
    assert (await lua.call("load", {"lines": []})).status == "decided"
    assert await lua.engine.redis.xlen(lua.journal) == 0


@pytest.mark.parametrize("quantity", [0, -1, 1.5, "1", None, 10**13])
async def test_a_bad_quantity_stops_the_call_before_any_write(lua, quantity):
    lua.recalled |= {"o:good": None, "o:bad": None}
    before = await lua.contents()
    await lua.call("reserve", lua.order("good", {"A": 1}), lua.order("bad", {"A": quantity}))
    assert lua.last.status == "crashed"
    assert b"bad argument: lines" in lua.last.payload
    assert await lua.contents() == before


@pytest.mark.parametrize("name", scripts())
async def test_every_script_checks_its_arguments(lua, name):
    before = await lua.contents()
    if "batch.run" in scripts()[name].source:
        assert b"bad argument" in (await lua.call(name, {})).payload
    lua.head = replace(lua.head, seq=-1)
    assert "bad argument: seq" in str(await lua.raw(name))
    assert await lua.contents() == before


@pytest.mark.parametrize("name", scripts())
def test_no_script_walks_a_whole_key_or_keyspace(name):
    used = set(re.findall(r'redis\.call\("(\w+)"', scripts()[name].source))
    assert used
    assert not used & {"KEYS", "SCAN", "HGETALL", "HKEYS", "SMEMBERS"}
