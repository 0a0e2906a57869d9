"""Postgres misbehaves while clients trade. The `trial` fixture then checks every promise."""

import asyncio
import time

import pytest

from tests.faults import conditions
from tests.support.clock import running_ahead
from tests.support.process import until
from tests.support.shop import lines


async def test_a_reply_lost_from_postgres(rig, trial):
    async for _ in trial.rounds():
        # What a commit sends, and what a recall sends.
        for marker in (b'"movements"', b"o:order-") * 3:
            await trial.random.choice(rig.to_postgres).lose_reply_to(marker)
    assert any(operation.in_doubt for operation in trial.history)


async def test_postgres_crashed(rig, trial):
    async for _ in trial.rounds():
        await asyncio.to_thread(rig.postgres.crash)
        await trial.outage()
        await asyncio.to_thread(rig.postgres.start)


async def test_postgres_frozen(rig, trial):
    async for _ in trial.rounds():
        rig.postgres.freeze()
        try:
            await trial.outage()
        finally:
            rig.postgres.thaw()


async def test_connections_to_postgres_gone_silent(rig, trial):
    async for _ in trial.rounds():
        for proxy in rig.to_postgres:
            proxy.go_silent()
        await trial.outage(attempts=1)


@pytest.mark.parametrize("redis", ["is ahead", "has moved on"])
async def test_postgres_restored_from_a_backup(rig, trial, redis):
    async for _ in trial.rounds():
        began = time.time()
        await asyncio.to_thread(rig.postgres.back_up)
        if redis == "has moved on":
            async with trial.ending_the_generation():
                rig.redis.client.flushall()
        await trial.progress()
        await asyncio.to_thread(rig.postgres.restore)
        trial.doubt_since(began)


async def test_a_poison_entry_among_good_orders(rig, trial):
    table = "ALTER TABLE inventory.reservations"
    await rig.sql(f"{table} ADD CONSTRAINT poison CHECK (order_id NOT LIKE 'poison%') NOT VALID")
    await trial.restock({"P": 1000})
    async for number in trial.rounds():
        for order in (f"poison-{number}-{n}" for n in range(3)):
            async with trial.ending_the_generation():
                await trial.ask("reserve", order, order_id=order, lines=lines({"P": 1}))
    await rig.sql(f"{table} DROP CONSTRAINT poison")


async def test_a_statement_timeout_that_one_order_always_meets(rig, trial):
    await trial.restock({"S": 1000})
    async for number in trial.rounds():
        order = f"slow-{number}"
        timeout = conditions.setting(rig.sql, "statement_timeout", "300ms")
        async with conditions.slow_orders(rig.sql), timeout:
            async with trial.ending_the_generation():
                asking = trial.ask("reserve", order, order_id=order, lines=lines({"S": 1}))
                slow = asyncio.create_task(asking)
            await trial.progress()
            assert not slow.done()
        assert (await slow).acknowledged


async def test_a_full_disk(rig, trial):
    async def statuses():
        probes = (asyncio.to_thread(api.server.http.get, "/health/ready") for api in rig.apis)
        return {answer.status_code for answer in await asyncio.gather(*probes)}

    async def ready():
        return await statuses() == {200}

    async for _ in trial.rounds():
        async with conditions.no_room_for_movements(rig.sql):
            await trial.outage(attempts=20)
            assert await statuses() == {503}
        await until(ready)


async def test_a_clock_that_steps_ahead_and_is_corrected(rig, trial):
    async for _ in trial.rounds():
        began = time.time()
        await rig.sql(running_ahead(600))  # Less than the long holds, which must outlast it.
        await trial.progress()
        async with trial.ending_the_generation():
            await rig.sql(running_ahead(0))
        trial.clock_stepped_since(began)
    assert any("clock_corrected" in api.server.err.read_text() for api in rig.apis)
