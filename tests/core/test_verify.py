"""`verify` must be able to fail."""

import pytest

from tests.support.shop import Shop
from tests.support.steps import redis_keys, snapshot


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


@pytest.mark.parametrize(("name", "count"), [("s:A", b'"reserved":'), ("o:o", b'"quantity":')])
async def test_damage_to_redis_is_named(damaged, name, count):
    redis, (state, _) = damaged.service.engine.redis, await redis_keys(damaged)
    stored = await redis.hget(state, name)
    await redis.hset(state, name, stored.replace(count + b"2", count + b"1"))
    [difference] = await damaged.differences()
    assert difference.startswith(f"'{name}' is ")
    await damaged.lose_redis()


async def test_a_stale_or_empty_redis_is_no_difference(damaged):
    restore = await snapshot(damaged)
    await damaged.reserve("next", {"A": 1})
    await restore()
    assert await damaged.differences() == []
    await damaged.lose_redis()
    assert await damaged.differences() == []
