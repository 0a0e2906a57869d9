import asyncio
import json

import pytest

from inventory.contract.refusals import Unavailable
from inventory.workers.relay import relay_alerts
from tests.support.shop import lines


@pytest.fixture
async def hear(shop):
    """Gives the store's alerts that have been published since it was last called."""
    redis = shop.service.engine.redis
    async with redis.pubsub() as channel:
        await channel.subscribe("stock:alert")
        await channel.get_message(timeout=5)

        async def hear():
            await redis.publish("stock:alert", "end")
            heard = []
            while (data := (await channel.get_message(timeout=5))["data"]) != b"end":
                heard.append(json.loads(data))
            return [alert for alert in heard if alert["store"] == shop.name]

        yield hear


async def test_each_crossing_raises_one_alert(shop, clock):
    await shop.restock({"A": 12})
    orders = [{"order_id": f"o{n}", "lines": lines({"A": 1})} for n in range(13)]
    await shop.post("/v1/batch/reservations", reservations=orders)
    assert await shop.alerts() == [("stock.low", "A", 9), ("stock.out", "A", 0)]
    await clock.expire()
    assert (await shop.alerts())[2:] == [("stock.back_in", "A", 1), ("stock.recovered", "A", 10)]


async def test_a_new_sku_raises_no_alert(shop):
    await shop.restock({"A": 3})
    await shop.reserve("o", {"A": 1})
    assert await shop.alerts() == []


async def test_an_alert_is_published_once_by_competing_senders(shop, hear):
    await shop.restock({"A": 10})
    await shop.reserve("o", {"A": 4})
    assert await hear() == []
    await asyncio.gather(*(relay_alerts(shop.service) for _ in range(3)))
    await relay_alerts(shop.service)
    [alert] = await hear()
    assert alert.pop("id")
    assert alert == {
        "type": "stock.low",
        "store": shop.name,
        "timestamp": (await shop.order("o"))["created_at"],
        "sku": "A",
        "stock": 6,
        "threshold": 10,
    }


async def test_an_alert_waits_for_redis(shop, hear, monkeypatch):
    async def fail(*_):
        raise Unavailable("Redis is unavailable")

    await shop.restock({"A": 10})
    await shop.reserve("o", {"A": 4})
    with monkeypatch.context() as patch:
        patch.setattr(shop.service.engine, "publish", fail)
        with pytest.raises(Unavailable):
            await relay_alerts(shop.service)
    await relay_alerts(shop.service)
    assert [alert["type"] for alert in await hear()] == ["stock.low"]
