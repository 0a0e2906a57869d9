"""Redis misbehaves while clients trade. The `trial` fixture then checks every promise."""

import asyncio
import os

import pytest

from tests.faults.servers import data_server
from tests.faults.tamper import STOP_KEY
from tests.support.process import until


@pytest.fixture
def redis(rig):
    yield rig.redis.client
    rig.redis.client.config_set("maxmemory", 0, "maxmemory-policy", "noeviction")


async def test_flushall(trial, redis):
    async for _ in trial.rounds():
        async with trial.ending_the_generation():
            redis.flushall()


async def test_any_one_key_deleted(trial, redis):
    async for _ in trial.rounds():
        for kind in ("hash", "stream"):
            async with trial.ending_the_generation():
                pattern = f"*{trial.store_id}*{await trial.generation()}*"
                [key] = redis.scan_iter(pattern, _type=kind)
                redis.delete(key)
            await trial.progress()


async def test_eviction(trial, redis):
    async for _ in trial.rounds():
        async with trial.ending_the_generation():
            ours = redis.keys(f"*{trial.store_id}*{await trial.generation()}*")
            limit = redis.info("memory")["used_memory"] + 2_000_000
            redis.config_set("maxmemory", limit, "maxmemory-policy", "allkeys-random")

            def crowded_out(ours=ours):
                for _ in range(10):
                    redis.set(os.urandom(8).hex(), bytes(100_000), px=2000)
                return redis.exists(*ours) < len(ours)

            await until(crowded_out)
            redis.config_set("maxmemory", 0)
        assert redis.info("stats")["evicted_keys"]


async def test_out_of_memory(trial, redis):
    async for _ in trial.rounds():
        redis.config_set("maxmemory", 1)
        await trial.outage()
        redis.config_set("maxmemory", 0)


async def test_script_flush(trial, redis):
    async for _ in trial.rounds():
        redis.script_flush()
    assert "errorstat_NOSCRIPT" in redis.info("errorstats")
    assert not any(operation.in_doubt for operation in trial.history)


@pytest.mark.parametrize("back", ["empty", "from an old snapshot"])
async def test_redis_killed(rig, trial, back):
    async for _ in trial.rounds():
        if back != "empty":
            rig.redis.client.save()
            await trial.progress()
        async with trial.ending_the_generation():
            rig.redis.kill()
            await trial.outage()
            await asyncio.to_thread(rig.redis.start)
        (rig.redis.folder / "dump.rdb").unlink(missing_ok=back == "empty")


async def test_redis_frozen(rig, trial):
    async for _ in trial.rounds():
        rig.redis.freeze()
        try:
            await trial.outage()
        finally:
            rig.redis.thaw()


async def test_two_primaries(rig, trial):
    async for _ in trial.rounds():
        with data_server(rig.folder) as second:
            await asyncio.to_thread(second.follow, rig.redis)
            async with trial.ending_the_generation():
                second.client.replicaof("no", "one")
                rig.to_redis[1].point_at(second.port)
                try:
                    await trial.progress(sales=15)
                finally:
                    rig.to_redis[1].point_at(rig.redis.port)


async def test_a_demoted_primary_behind_one_address(rig, trial):
    """As a managed Redis fails over: the old primary keeps its connections."""

    async def fail_over(old, new):
        await asyncio.to_thread(new.follow, old)
        new.client.replicaof("no", "one")
        await asyncio.to_thread(old.follow, new)
        await trial.outage()
        for proxy in rig.to_redis:
            proxy.point_at(new.port, cut=False)
        await trial.progress()

    async for _ in trial.rounds():
        with data_server(rig.folder) as second:
            await fail_over(rig.redis, second)
            await fail_over(second, rig.redis)


async def test_a_reply_lost_from_redis(rig, trial):
    async for _ in trial.rounds():
        for marker in (b'"ttl_ms"', b"restock-", b'"lock_token"') * 2:
            await trial.random.choice(rig.to_redis).lose_reply_to(marker)
    assert any(operation.in_doubt for operation in trial.history)


async def test_a_script_that_stops_halfway(rig, trial, redis):
    await rig.tamper("let_scripts_stop")
    async for _ in trial.rounds():
        for write in (2, 3):  # After the head, and after the records.
            redis.set(STOP_KEY, write)
            await until(lambda: not redis.exists(STOP_KEY))
            await trial.progress()
