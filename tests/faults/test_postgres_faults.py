"""Postgres misbehaves while clients trade. The `trial` fixture then checks every promise."""

import asyncio
import time

import pytest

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
