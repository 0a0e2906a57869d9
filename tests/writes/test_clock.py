"""The ledger's clock is an hour ahead for a moment, and is then corrected."""

from contextlib import asynccontextmanager
from datetime import datetime

import pytest
from structlog.testing import capture_logs

from inventory.workers.upkeep import Upkeep
from tests.support.shop import ok, refusal

HOUR = 3600


@pytest.fixture(autouse=True)
async def stocked(shop):
    await shop.restock({"A": 20})


@pytest.fixture
def wrong(clock):
    @asynccontextmanager
    async def ahead():
        await clock.advance(HOUR)
        try:
            yield
        finally:
            await clock.advance(-HOUR)

    return ahead


async def seconds_until(clock, moment):
    now = datetime.fromisoformat(await clock.now())
    return (datetime.fromisoformat(moment) - now).total_seconds()


@pytest.mark.parametrize("counted", ["while it was wrong", "afterwards"])
async def test_a_shipment_after_a_count_leaves_the_shelf(shop, clock, wrong, counted):
    await shop.reserve("o", {"A": 10}, confirm=True)
    async with wrong():
        await shop.restock({"B": 1})
        if counted != "afterwards":
            ok(await shop.count("A", 10, expected_on_hand=None))
    with capture_logs() as logged:
        await shop.restock({"B": 1})
    [step_ms] = [line["step_ms"] for line in logged if line["event"] == "clock_corrected"]
    assert HOUR - 60 < step_ms / 1000 <= HOUR
    if counted == "afterwards":
        ok(await shop.count("A", 10, expected_on_hand=None))
    await clock.advance(1)
    ok(await shop.act("o", "fulfilments", id="f", shipped_at=await clock.now()))
    assert await shop.counts("A") == (0, 0, 0)


async def test_what_moved_meanwhile_is_before_a_later_count(shop, clock, wrong):
    async with wrong():
        await shop.restock({"A": 5}, happened_at=await clock.now())
        await shop.reserve("o", {"A": 1}, confirm=True)
    await shop.restock({"B": 1})
    await clock.advance(1)
    ok(await shop.count("A", 7, as_of=await clock.now()))
    assert await shop.counts("A") == (7, 1, 6)
    times = [movement["at"] for movement in await shop.movements()]
    assert times == sorted(times)
    for moment in (times[-1], (await shop.order("o"))["created_at"]):
        assert await seconds_until(clock, moment) <= 0


async def test_holds_last_their_own_time_with_no_further_write(shop, clock, wrong):
    for order in ("extended", "revived"):
        await shop.reserve(order, {"A": 1}, ttl_seconds=60)
    before = ok(await shop.reserve("long", {"A": 1}, ttl_seconds=3 * HOUR))
    async with wrong():
        ok(await shop.act("extended", "extend", ttl_seconds=60))
        await clock.sweep()
        ok(await shop.amend("revived", {"A": 2}))
        ok(await shop.reserve("new", {"A": 1}, ttl_seconds=60))
    await Upkeep(shop.service).tick()
    await shop.store.batcher.drain()
    await clock.expire(30)
    assert await shop.counts("A") == (20, 5, 15)
    await clock.expire(31)
    assert await shop.counts("A") == (20, 1, 19)
    assert await shop.order("long") == before


async def test_a_lock_lasts_its_own_time(shop, clock, wrong):
    await shop.reserve("o", {"A": 1}, confirm=True)
    async with wrong():
        ok(await shop.act("o", "lock", token="first", ttl_seconds=60))
    assert refusal(await shop.act("o", "lock", token="second")) == (423, "locked")
    await clock.advance(61)
    lease = ok(await shop.act("o", "lock", token="second", ttl_seconds=60))
    assert 30 < await seconds_until(clock, lease["expires_at"]) <= 60


@pytest.mark.parametrize("meanwhile", ["another write", "only the refusal"])
async def test_a_lapsed_lock_stays_lapsed(shop, wrong, meanwhile):
    async def ship():
        return refusal(await shop.act("o", "fulfilments", id="f", lock_token="t"))

    await shop.reserve("o", {"A": 1}, confirm=True)
    ok(await shop.act("o", "lock", token="t", ttl_seconds=600))
    async with wrong():
        await (shop.restock({"B": 1}) if meanwhile == "another write" else ship())
    assert await ship() == (409, "lock_lost")


async def test_a_rate_limits_window_keeps_its_length(shop, clock, wrong):
    ok(await shop.http.patch("/v1/store", json={"rate_limit": 1}))
    async with wrong():
        ok(await shop.reserve("first", {"A": 1}, customer_id="c"))
    assert refusal(await shop.reserve("o", {"A": 1}, customer_id="c")) == (429, "rate_limited")
    await clock.advance(61)
    ok(await shop.reserve("o", {"A": 1}, customer_id="c"))
