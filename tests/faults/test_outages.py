"""Each outage on its own: it is told of truly, and it ends when its cause does."""

import asyncio
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from types import SimpleNamespace

import asyncpg
import pytest
from sqlalchemy import select, text

from inventory import runtime
from inventory.api.app import create_app
from inventory.contract import limits
from inventory.contract.refusals import Unavailable
from inventory.ledger import probe
from inventory.ledger.database import checkup
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.statement import Statement
from inventory.settings import ServerUrls
from inventory.writes import write_path
from tests.faults import conditions
from tests.faults.proxy import Proxy
from tests.faults.servers import PostgresServer, data_server
from tests.support.process import scratch, until
from tests.support.shop import Shop, lines, ok, refusal
from tests.support.steps import reserve_command

UNAVAILABLE = 503, "unavailable"


@pytest.fixture(scope="module")
async def own():
    """Servers that may be reconfigured, and a worker on them in this process."""
    async with AsyncExitStack() as stack:
        folder = stack.enter_context(scratch())
        postgres = stack.enter_context(PostgresServer(folder))
        redis = stack.enter_context(data_server(folder))
        address = await stack.enter_async_context(Proxy(redis.port))
        urls = ServerUrls(f"redis://127.0.0.1:{address.port}", postgres.url)
        service = await stack.enter_async_context(runtime.connect(urls))
        yield SimpleNamespace(
            folder=folder,
            urls=urls,
            postgres=postgres,
            sql=postgres.sql,
            redis=redis,
            address=address,
            service=service,
            app=create_app(service),
        )


@pytest.fixture
async def shop(own):
    shop = await Shop.open(own.service, own.app)
    await shop.restock({"A": 1000})
    yield shop
    assert await shop.differences() == []


async def is_ready(shop):
    return (await shop.http.get("/health/ready")).status_code == 200


@asynccontextmanager
async def redis_set(own, name, value):
    own.redis.client.config_set(name, value)
    try:
        yield
    finally:
        own.redis.client.config_set(name, 0)


@asynccontextmanager
async def demoted(own):
    with data_server(own.folder) as successor:
        await asyncio.to_thread(own.redis.follow, successor)
        try:
            yield successor
        finally:
            own.redis.client.replicaof("no", "one")
            own.address.point_at(own.redis.port)


@asynccontextmanager
async def read_only_sessions(own):
    """The setting stays with each session that is opened meanwhile."""
    database = "ALTER DATABASE postgres"
    admin = await asyncpg.connect(own.postgres.url)
    await admin.execute(f"{database} SET default_transaction_read_only = on")
    await own.service.ledger.close()
    try:
        yield
    finally:
        await admin.execute(f"{database} RESET default_transaction_read_only")
        await admin.close()


OUTAGES = {
    "Redis is a replica": demoted,
    "Redis is out of memory": lambda own: redis_set(own, "maxmemory", 1),
    "Redis lacks its replicas": lambda own: redis_set(own, "min-replicas-to-write", 1),
    "Postgres is read-only": lambda own: conditions.setting(
        own.sql, "default_transaction_read_only", "on"
    ),
    "Postgres's new sessions are read-only": read_only_sessions,
    "Postgres is full": lambda own: conditions.no_room_for_movements(own.sql),
}


@pytest.mark.parametrize("outage", OUTAGES)
async def test_readiness_fails_for_as_long_as_writes_do(own, shop, outage):
    assert await is_ready(shop)
    async with OUTAGES[outage](own):
        assert not await is_ready(shop)
        for _ in range(3):
            assert refusal(await shop.reserve("o", {"A": 1})) == UNAVAILABLE
            assert await shop.counts("A") == (1000, 0, 1000)
            assert await shop.offer("A") == 1000
    await until(lambda: is_ready(shop), seconds=5)
    await until(lambda: accepted(shop, "o"), seconds=5)
    ok(await (await shop.client("read")).get("/v1/stock/A"))  # Making a key is a write too.


async def accepted(shop, order_id):
    return (await shop.reserve(order_id, {"A": 1})).is_success


async def test_a_flood_of_probes_shares_its_writes(shop, monkeypatch):
    real, writes = probe.try_write, []
    monkeypatch.setattr(probe, "try_write", lambda ledger: writes.append(1) or real(ledger))
    await asyncio.gather(*(shop.service.check_ready() for _ in range(200)))
    assert len(writes) == 1


async def test_one_stores_trouble_leaves_the_worker_ready(own, shop):
    async with own.service.ledger.transaction(seconds=None) as connection:
        lock = f"SELECT FROM inventory.stores WHERE id = {shop.id} FOR UPDATE"
        await connection.execute(text(lock))
        stuck = asyncio.create_task(shop.reserve("o", {"A": 1}))
        await until(lambda: own.sql("SELECT count(*) FROM pg_locks WHERE NOT granted"))
        assert await is_ready(shop)
    ok(await stuck, 201)


@pytest.mark.parametrize("first", ["an order", "an alert"])
async def test_writes_and_alerts_follow_the_address_to_a_new_primary(own, shop, first):
    await asyncio.gather(*(shop.stock("A") for _ in range(8)))
    async with demoted(own) as successor:
        own.address.point_at(successor.port, cut=False)
        if first == "an order":
            ok(await shop.reserve("o", {"A": 1}), 201)
        await own.service.engine.publish("stock:alert", [b"{}"])
        assert successor.client.info("commandstats")["cmdstat_publish"]["calls"] == 1
        assert await is_ready(shop)


async def test_a_read_shows_no_hold_that_a_full_disk_is_about_to_refuse(own, shop, monkeypatch):
    real, seen = write_path.commit, []

    async def commit(*arguments, **options):
        seen.append((await shop.stock("A"))["reserved"])
        return await real(*arguments, **options)

    async with conditions.no_room_for_movements(own.sql):
        assert refusal(await shop.reserve("first", {"A": 1})) == UNAVAILABLE
        monkeypatch.setattr(write_path, "commit", commit)
        assert refusal(await shop.reserve("second", {"A": 1})) == UNAVAILABLE
        await shop.store.batcher.drain()
    assert set(seen) == {0}


@pytest.mark.skipif(sys.platform != "linux", reason="mounts a tmpfs")
async def test_a_disk_that_is_really_full_is_seen_with_no_order(own):
    async with own.postgres.small_disk() as disk:
        if not disk:
            pytest.skip("this user may not mount a tmpfs")
        async with runtime.connect(ServerUrls(own.urls.redis, disk.url)) as service:
            shop = await Shop.open(service, create_app(service))
            await shop.restock({"A": 10_000})
            assert await is_ready(shop)
            with disk.full():
                assert not await is_ready(shop)
                [fact] = [f.fact async for f in checkup.findings(service.ledger) if f.advice]
                assert "No space left" in fact
                sold = 0
                while await accepted(shop, f"o{sold}"):  # Until the last pages are full.
                    sold += 1
                assert (await shop.stock("A"))["reserved"] == sold
            assert await is_ready(shop)
            assert await accepted(shop, f"o{sold}")
            assert await shop.differences() == []


@pytest.fixture(params=["statement_timeout", "our own bound"])
async def slow_orders(own, request):
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(conditions.slow_orders(own.sql))
        if request.param == "statement_timeout":
            await stack.enter_async_context(conditions.setting(own.sql, request.param, "500ms"))
        yield


async def test_an_order_that_cannot_be_committed_in_time_fails_alone(shop, slow_orders):
    names = [f"o{n}" for n in range(20)]
    names[7] = "slow"
    orders = [{"order_id": name, "lines": lines({"A": 1})} for name in names]
    results = ok(await shop.post("/v1/batch/reservations", reservations=orders))["results"]
    assert [result["status"] for result in results] == [201] * 7 + [503] + [201] * 12
    assert "did not store this request in time" in results[7]["body"]["detail"]
    ok(await shop.reserve("later", {"A": 1}), 201)
    assert await shop.counts("A") == (1000, 20, 980)


async def test_a_large_one_is_told_that_it_is_too_large(own, shop, slow_orders):
    cart = {f"a-sku-with-a-long-name-{n}": 1 for n in range(600)}
    await shop.restock(cart | {"A": 1})
    large = asyncio.create_task(shop.reserve("slow", cart | {"A": 1}))
    await until(lambda: own.sql("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
    ok(await shop.reserve("behind it", {"A": 1}), 201)
    assert refusal(await large) == (413, "too_large")
    assert await shop.counts("A") == (1001, 1, 1000)


async def test_a_large_order_is_not_blamed_when_nothing_can_be_written(own, shop):
    cart = {f"a-sku-with-a-long-name-{n}": 1 for n in range(600)}
    await shop.restock(cart)
    async with (
        conditions.on_insert(own.sql, "movements", "true", "PERFORM pg_sleep(60)"),
        conditions.setting(own.sql, "statement_timeout", "300ms"),
    ):
        assert refusal(await shop.reserve("o", cart)) == UNAVAILABLE
    ok(await shop.reserve("o", cart), 201)


async def test_a_replay_waits_for_the_standby_as_the_order_did(own, shop, monkeypatch):
    monkeypatch.setattr(limits, "DEADLINE_SECONDS", 1)
    async with conditions.setting(own.sql, "synchronous_standby_names", "away"):
        assert not await is_ready(shop)
        assert refusal(await shop.reserve("o", {"A": 1000})) == UNAVAILABLE
        await asyncio.to_thread(own.postgres.crash)
        await asyncio.to_thread(own.postgres.start)
        assert await own.sql("SELECT 1 FROM inventory.reservations WHERE store_id = $1", shop.id)
        for order_id in ("o", "o", "sold out because of it"):
            assert refusal(await shop.reserve(order_id, {"A": 1000})) == UNAVAILABLE
    monkeypatch.undo()
    ok(await shop.reserve("o", {"A": 1000}), 200)


@pytest.mark.parametrize("way", ["call", "query"])
async def test_a_statement_that_is_given_up_stops_running(own, way):
    ledger, statement = own.service.ledger, "SELECT pg_sleep(60)"

    def running():
        return own.sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'")

    async def stopped():
        return not await running()

    waiting = ledger.call(statement) if way == "call" else ledger.query(text(statement))
    task = asyncio.create_task(waiting)
    await until(running)
    task.cancel()
    await until(stopped, seconds=10)


@pytest.mark.parametrize("way", ["a transaction", "a long transaction", "a long query", "a fetch"])
async def test_nothing_waits_long_on_a_connection_that_has_gone_silent(own, way, monkeypatch):
    async def transaction(seconds):
        async with ledger.transaction(seconds) as connection:
            await connection.execute(select(1))

    work = {
        "a transaction": lambda: transaction(1),
        "a long transaction": lambda: transaction(None),
        "a long query": lambda: ledger.query(select(1), None),
        "a fetch": lambda: ledger.fetch(Statement(select(text("1"))), 3600),
    }[way]
    async with Proxy(own.postgres.layout.postgres_socket) as proxy:
        ledger = Ledger(f"postgres://postgres@127.0.0.1:{proxy.port}/postgres")
        await work()
        proxy.go_silent()
        monkeypatch.setattr(limits, "DEADLINE_SECONDS", 1)
        with pytest.raises(Unavailable):
            await asyncio.wait_for(work(), 30)
        monkeypatch.undo()
        await work()
        await ledger.close()


async def test_a_queued_command_whose_caller_has_gone_is_not_run(shop):
    gone, kept = (shop.store.batcher.submit([reserve_command(o, {"A": 1})]) for o in "ab")
    gone.cancel()
    await kept
    assert await shop.counts("A") == (1000, 1, 999)


@pytest.mark.parametrize("seconds", [0, 0.05], ids=["in the queue", "during its recall"])
async def test_a_command_past_its_deadline_is_not_run(shop, monkeypatch, seconds):
    real, batcher = write_path.recall, shop.store.batcher
    old = batcher.submit([reserve_command("old", {"A": 1})])
    young = batcher.submit([reserve_command("young", {"A": 2})])
    batcher._queue[0].deadline = asyncio.get_running_loop().time() + seconds

    async def recall(*arguments, **options):
        await old
        return await real(*arguments, **options)

    monkeypatch.setattr(write_path, "recall", recall)
    [late], [made] = await old, await young
    assert (type(late), made.created) == (Unavailable, True)
    assert await shop.counts("A") == (1000, 2, 998)
