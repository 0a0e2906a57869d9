import asyncio

import pytest
import redis
from sqlalchemy import text

from inventory import runtime
from inventory.engine import checkup
from inventory.engine.connection import Engine
from inventory.engine.scripts import scripts
from inventory.ledger.database import checkup as postgres
from tests.support.process import free_port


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
