import asyncio

import pytest
import redis
from sqlalchemy import text

from inventory import runtime
from inventory.api.app import create_app
from inventory.contract import requests
from inventory.engine import checkup
from inventory.engine.connection import Engine
from inventory.engine.scripts import scripts
from inventory.ledger.database import checkup as postgres
from inventory.writes import stock_commands
from tests.support.clock import Clock
from tests.support.process import free_port
from tests.support.shop import Shop


async def troubles(findings):
    return [(each.level, each.fact) async for each in findings if each.level != "ok"]


async def redis_troubles(url):
    engine = Engine(url)
    found = await troubles(checkup.findings(engine))
    await engine.close()
    return found


def test_doctor_reports_each_server_whatever_the_other_does(deployment, own_redis):
    deployment.configure(redis_url=f"redis://:hunter2@127.0.0.1:{free_port()}")
    ill = deployment.run("doctor")
    assert ill.returncode == 1
    for words in ("Run `inventory migrate`", "Redis: does not answer", "Problems: 2."):
        assert words in ill.stdout
    assert "hunter2" not in ill.stdout + ill.stderr
    deployment.configure(redis_url=own_redis.url)
    deployment.run("migrate")
    well = deployment.run("doctor")
    assert (well.returncode, well.stdout.splitlines()[-1]) == (0, "Problems: 0. Warnings: 0.")
    deployment.configure(database_url=f"postgresql://u:hunter2@127.0.0.1:{free_port()}/d")
    ill = deployment.run("doctor")
    assert "problem  Postgres: does not answer" in ill.stdout
    assert "ok       Redis: version" in ill.stdout


async def test_eviction_is_found_with_config_blocked(own_redis):
    with redis.Redis.from_url(own_redis.url) as admin:
        admin.config_set("maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
        admin.execute_command("ACL SETUSER default -config")
        evicts = ("warning", "Redis: eviction policy allkeys-lru")
        assert await redis_troubles(own_redis.url) == [evicts]
        admin.execute_command("ACL SETUSER default -info -slowlog -script")
    levels = [level for level, _ in await redis_troubles(own_redis.url)]
    assert levels == ["unknown", "unknown", "problem", "unknown"]


async def test_a_slow_script_is_named(own_redis, monkeypatch):
    monkeypatch.setattr(checkup, "_SLOW_MS", 0)
    with redis.Redis.from_url(own_redis.url) as admin:
        admin.config_set("slowlog-log-slower-than", 0)
        assert await redis_troubles(own_redis.url) == []
        with pytest.raises(redis.ResponseError):
            admin.evalsha(scripts()["reserve"].sha, 0)
    [(level, fact)] = await redis_troubles(own_redis.url)
    assert level == "warning"
    assert "the worst, reserve, took" in fact


async def test_a_risky_postgres_and_a_newer_schema_are_found(deployment):
    async with runtime.connect(deployment.urls) as service:
        ledger = service.ledger
        await ledger.query(text("UPDATE inventory.alembic_version SET version_num = 'later'"))
        try:
            await ledger.query(text("ALTER SYSTEM SET fsync = off"))
            await ledger.query(text("SELECT pg_reload_conf()"))
            async with asyncio.timeout(30):
                while len(found := await troubles(postgres.findings(ledger))) < 2:
                    pass
        finally:
            await ledger.query(text("ALTER SYSTEM RESET fsync"))
            await ledger.query(text("SELECT pg_reload_conf()"))
    assert found[0] == ("problem", "Postgres: fsync is off")
    assert found[1][1].startswith("Postgres: the schema is at revision later")


@pytest.mark.parametrize(
    ("command", "fact"),
    [
        ("CONFIG SET maxmemory 1", "Redis: refuses a write"),
        ("CONFIG SET min-replicas-to-write 1", "Redis: refuses a write"),
        ("ACL SETUSER default -xadd", "Redis: refuses a write"),
        ("ACL SETUSER default resetchannels", "Redis: does not let us publish on stock:alert"),
        ("ACL SETUSER default -publish", "Redis: does not let us publish on stock:alert"),
    ],
)
async def test_a_redis_that_takes_no_write_or_no_alert_is_found(own_redis, command, fact):
    with redis.Redis.from_url(own_redis.url) as admin:
        admin.execute_command(command)
    [(level, found)] = await redis_troubles(own_redis.url)
    assert (level, found[: len(fact)]) == ("problem", fact)


async def test_doctors_writes_leave_nothing_behind(deployment, own_redis):
    with redis.Redis.from_url(own_redis.url) as admin, admin.pubsub() as subscriber:
        subscriber.psubscribe("stock:*")
        assert subscriber.get_message(timeout=5)["type"] == "psubscribe"
        assert await redis_troubles(own_redis.url) == []
        assert admin.info("commandstats")["cmdstat_publish"]["calls"] == 1
        assert (admin.dbsize(), subscriber.get_message(timeout=0.1)) == (0, None)
    async with runtime.connect(deployment.urls) as service:
        assert await troubles(postgres.findings(service.ledger)) == []
        for table in ("levels", "movements", "reservations", "events"):
            assert await service.ledger.query(text(f"SELECT 1 FROM inventory.{table}")) == []


async def test_a_wrong_clock_and_work_that_nobody_does_are_found(deployment, monkeypatch):
    monkeypatch.setattr(postgres, "_WATCH_SECONDS", 1)
    async with runtime.connect(deployment.urls) as service:
        shop, clock = await Shop.open(service, create_app(service)), Clock(service)

        async def found():
            return [fact for _, fact in await troubles(postgres.findings(service.ledger))]

        await shop.policy("A", backorder_limit=5)
        await shop.reserve("waits", {"A": 1}, confirm=True)
        await shop.reserve("lapses", {"A": 1}, ttl_seconds=1)
        arrival = requests.Restock("r", [requests.RestockLine("A", 1)])
        await shop.store.batcher.submit([stock_commands.restock(arrival, "test")])
        await clock.advance(60)
        wrong, overdue, stuck = await found()
        assert "s ahead of this machine's" in wrong
        assert "s overdue" in overdue
        assert stuck.endswith(f"covering backorders in the store {shop.name}")
        await clock.sweep()
        await clock.advance(-60)
        [went_back] = await found()
        assert "its clock went back" in went_back
        await shop.restock({"A": 1})
        assert await found() == []
