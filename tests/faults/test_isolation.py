"""One store's or one caller's trouble stalls nobody else, and an overload is refused at once."""

import asyncio
from contextlib import asynccontextmanager

import asyncpg
import pytest
from sqlalchemy import text

from inventory.contract import limits
from inventory.ledger.access import keys
from inventory.workers.upkeep import Upkeep
from inventory.writes import write_path
from tests.support.process import until
from tests.support.shop import Shop, lines, ok, refusal
from tests.support.steps import redis_keys

_WAITING = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"


@pytest.fixture(autouse=True)
async def stocked(shop):
    await shop.restock({"A": 100_000})


@pytest.fixture
async def neighbour(service, app):
    neighbour = await Shop.open(service, app)
    await neighbour.restock({"A": 10})
    return neighbour


@asynccontextmanager
async def holding(urls, statement):
    """Keeps a statement's locks. Gives a function that counts those who wait for a lock."""
    holder, watcher = [await asyncpg.connect(urls.database) for _ in range(2)]
    try:
        await holder.execute(f"BEGIN; {statement}")
        yield lambda: watcher.fetchval(f"{_WAITING} AND datname = current_database()")
    finally:
        await holder.close()
        await watcher.close()


def stalled(urls, shop):
    return holding(urls, f"SELECT FROM inventory.stores WHERE id = {shop.id} FOR UPDATE")


def reserving(shop, count, prefix="o"):
    return [asyncio.create_task(shop.reserve(f"{prefix}{n}", {"A": 1})) for n in range(count)]


async def test_a_stalled_store_stalls_no_other_and_leaves_no_waiter(urls, shop, neighbour):
    async with stalled(urls, shop) as waiters:
        stuck = reserving(shop, 40)
        await until(waiters)
        ok(await neighbour.reserve("o", {"A": 1}), 201)
        assert not any(request.done() for request in stuck)
        assert {refusal(each) for each in await asyncio.gather(*stuck)} == {(503, "unavailable")}

        async def none_left():
            return not await waiters()

        await until(none_left, seconds=15)


async def test_the_excess_is_refused_while_the_rest_still_wait(urls, shop, monkeypatch):
    monkeypatch.setattr(limits, "WAITING_COMMANDS", 20)
    async with stalled(urls, shop):
        requests = reserving(shop, 200)
        await until(lambda: sum(request.done() for request in requests) >= 100)
        refused = [request.result() for request in requests if request.done()]
    assert all("overloaded" in answer.json()["detail"] for answer in refused)
    assert {(r.status_code, r.headers["retry-after"]) for r in refused} == {(503, "1")}
    accepted = sum(answer.status_code == 201 for answer in await asyncio.gather(*requests))
    assert accepted >= 20
    assert (await shop.stock("A"))["reserved"] == accepted


@pytest.fixture
def slow_recall(monkeypatch):
    """Batches wait at their first step until this event is set."""
    real, go_on = write_path.recall, asyncio.Event()

    async def recall(*arguments, **options):
        await go_on.wait()
        return await real(*arguments, **options)

    monkeypatch.setattr(write_path, "recall", recall)
    yield go_on
    go_on.set()


async def occupy(shop):
    """Requests that arrive one by one, so that some are under way and the last are queued."""
    requests = []
    for number in range(limits.OVERLAPPING_BATCHES + 2):
        requests += reserving(shop, 1, f"early-{number}-")
        await asyncio.sleep(2 * limits.OVERLAP_SECONDS)
    return requests


async def test_an_old_request_does_not_fail_a_younger_one(shop, slow_recall):
    old = await occupy(shop)
    await asyncio.sleep(limits.DEADLINE_SECONDS / 3)
    [young] = reserving(shop, 1)
    assert {answer.status_code for answer in await asyncio.gather(*old)} == {503}
    slow_recall.set()
    ok(await young, 201)


async def test_a_queue_that_has_stopped_moving_takes_no_more(shop, slow_recall):
    old = await occupy(shop)
    await asyncio.sleep(limits.DEADLINE_SECONDS / 2)
    assert "overloaded" in (await shop.reserve("late", {"A": 1})).json()["detail"]
    slow_recall.set()
    await asyncio.gather(*old)


async def test_slow_reads_delay_neither_revocation_nor_expiry(urls, shop, neighbour, clock):
    reader = await neighbour.client("read")
    ok(await reader.get("/v1/stock/A"))
    await keys.revoke(shop.service.ledger, reader.headers["Authorization"].split()[1])
    await neighbour.reserve("o", {"A": 1})
    await clock.advance(901)
    async with holding(urls, "SELECT pg_advisory_xact_lock(7)") as waiters:
        slow = text("SELECT pg_advisory_xact_lock_shared(7)")
        reads = [asyncio.create_task(shop.service.ledger.query(slow)) for _ in range(40)]
        await until(waiters)
        await shop.service.keyring.drop_revoked()
        assert (await reader.get("/v1/stock/A")).status_code == 401
        await clock.sweep()
        assert not any(read.done() for read in reads)
    await asyncio.gather(*reads)
    assert (await neighbour.order("o"))["state"] == "expired"


async def test_a_flood_of_wrong_keys_shares_queries_with_a_new_key(shop, monkeypatch):
    new = await keys.create(shop.service.ledger, shop.id, "read")
    real, queries = keys.valid, []

    async def valid(ledger, digests):
        queries.append(digests)
        return await real(ledger, digests)

    monkeypatch.setattr(keys, "valid", valid)
    secrets = [b"wrong-%d" % n for n in range(500)] + [new.encode()]
    *wrong, right = await asyncio.gather(*map(shop.service.keyring.identify, secrets))
    assert (set(wrong), right.store.id, len(queries)) == ({None}, shop.id, 1)


async def forget_now(service):
    upkeep = Upkeep(service)
    await upkeep.tick(now=0)
    await upkeep.tick(now=limits.REMEMBER_SECONDS)


@pytest.mark.parametrize("damaged", ["head", "journal"])
async def test_one_stores_damaged_keys_stop_no_upkeep(shop, neighbour, damaged):
    redis, (state, journal) = shop.service.engine.redis, await redis_keys(shop)
    await (redis.hset(state, "head", "?") if damaged == "head" else redis.set(journal, "?"))
    await forget_now(shop.service)
    assert await redis.xlen((await redis_keys(neighbour))[1]) == 0
    ok(await shop.reserve("o", {"A": 1}), 201)


async def test_redis_holds_no_more_after_more_orders(shop):
    redis, sizes = shop.service.engine.redis, []
    for day in range(4):
        orders = [{"order_id": f"{day}-{n}", "lines": lines({"A": 1})} for n in range(500)]
        ok(await shop.post("/v1/batch/reservations", reservations=orders))
        await forget_now(shop.service)
        held = await redis.keys(f"*{{{shop.id}}}*")
        sizes.append(sum([len(await redis.dump(key)) for key in held]))
    assert (await shop.stock("A"))["reserved"] == 2000
    assert max(sizes) < sizes[0] + 100  # Bytes: the counts gain digits.
