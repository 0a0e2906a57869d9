"""Makes webhooks, and runs their deliveries by hand."""

import asyncio

import pytest

from inventory.workers.webhooks import Dispatcher
from tests.support.shop import ok


async def hook(shop, url, id="w", **options):
    return ok(await shop.post("/v1/webhooks", id=id, url=url, **options), 201)


async def deliver(shop):
    """Sends all that is due, as a process that has only just started."""
    dispatcher = Dispatcher(shop.service)
    for _ in range(50):
        shop.service.webhooks_due.clear()
        await dispatcher.tick()
        await asyncio.gather(*dispatcher.sending.values())
        if not shop.service.webhooks_due.is_set():
            return
    pytest.fail("there is always more to send")


async def log(shop, id="w", **query):
    return ok(await shop.http.get(f"/v1/webhooks/{id}/deliveries", params=query))["items"]


async def change_deliveries(shop, change):
    mine = "webhook IN (SELECT key FROM inventory.webhooks WHERE store_id = {id})"
    await shop.sql(f"UPDATE inventory.deliveries SET {change} WHERE {mine}")


async def wait_an_hour(shop):
    await change_deliveries(shop, "next_attempt_at = next_attempt_at - interval '1 hour'")


async def two_alerts(shop, sku="A"):
    await shop.restock({sku: 10})
    ok(await shop.reserve(f"order of {sku}", {sku: 10}))


def types(events):
    return [event["type"] for event in events]
