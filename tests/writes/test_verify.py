"""`verify` must be able to fail."""

import pytest

from inventory.service.verify import Report, verify
from tests.support.process import free_port
from tests.support.shop import Shop
from tests.support.steps import redis_keys, snapshot

LINES_SAY = (
    "UPDATE inventory.reservations SET record = jsonb_set(record::jsonb, '{{lines,0,{}}}', '{}')"
)


@pytest.fixture
async def damaged(service, app):
    shop = await Shop.open(service, app)
    await shop.restock({"A": 5})
    await shop.reserve("o", {"A": 2})
    assert await shop.differences() == []
    return shop


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        ("UPDATE inventory.levels SET on_hand = 6", "its movements sum to 5 and 2"),
        ("DELETE FROM inventory.movements", "its movements sum to 0 and 0"),
        ("DELETE FROM inventory.reservations", "its open reservations hold 0"),
        ("UPDATE inventory.reservations SET state = 'released'", "should hold 0 of 'A'"),
    ],
)
async def test_damage_to_the_ledger_is_named(damaged, damage, named):
    await damaged.lose_redis()
    await damaged.sql(damage + " WHERE store_id = {id}")
    assert any(named in difference for difference in await damaged.differences())


@pytest.mark.parametrize(("name", "count"), [("s:A", b"reserved"), ("t:", b"rate_limit")])
async def test_damage_to_redis_is_named(damaged, name, count):
    redis, (state, _) = damaged.service.engine.redis, await redis_keys(damaged)
    stored = await redis.hget(state, name)
    at = stored.index(count) + len(count)  # In MessagePack, a small number is one byte.
    await redis.hset(state, name, stored[:at] + bytes([stored[at] + 1]) + stored[at + 1 :])
    [difference] = await damaged.differences()
    assert difference.startswith(f"'{name}' is ")
    await damaged.lose_redis()


async def test_a_stale_or_empty_redis_is_no_difference_and_is_told_of(damaged):
    async def report():
        return await verify(damaged.service.engine, damaged.service.ledger, damaged.id)

    assert await report() == Report([])
    restore = await snapshot(damaged)
    await damaged.reserve("next", {"A": 1})
    await restore()
    assert await report() == Report([], "what it holds is stale (behind)")
    await damaged.lose_redis()
    assert await report() == Report([], "it holds nothing for the store")


def test_without_redis_the_ledger_is_still_checked_and_the_command_fails(deployment):
    deployment.run("migrate")
    deployment.configure(redis_url=f"redis://127.0.0.1:{free_port()}")
    ran = deployment.run("verify")
    assert (ran.returncode, ran.stdout) == (1, "Stores checked: 1. Differences: 0.\n")
    assert ran.stderr.startswith("default: Redis was not compared: Redis is unavailable")


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        ("DELETE FROM inventory.backorders", "order 'kit' is missing from the queue for 'B'"),
        ("UPDATE inventory.backorders SET order_id = 'o'", "order 'o' is wrongly in the queue"),
        (
            "UPDATE inventory.skus SET record = record - 'kits'",
            "'B' is a part of 1 kits, but its record says 0",
        ),
        (
            "UPDATE inventory.skus SET record = jsonb_set(record, '{backordered}', '7')",
            "'B' at '' has 7 reserved",
        ),
        (LINES_SAY.format("fulfilled", 3), "order 'o' has shipped 3 and taken back 0 of 2 'A'"),
        (LINES_SAY.format("returned", 1), "order 'o' has shipped 0 and taken back 1 of 2 'A'"),
    ],
)
async def test_damage_to_queues_kits_and_shipments_is_named(damaged, damage, named):
    await damaged.policy("B", backorder_limit=2)
    await damaged.kit("K", {"B": 2})
    await damaged.reserve("kit", {"K": 1})
    assert await damaged.differences() == []
    await damaged.lose_redis()
    await damaged.sql(damage + " WHERE store_id = {id}")
    assert any(named in difference for difference in await damaged.differences())
