"""Takes on follow-up work that no request is waiting for: kits, an expiry's, a dead worker's."""

import asyncio

from inventory.ledger.stock import follow_ups
from inventory.service.process import Service

TICK_SECONDS = 0.5


async def resume_follow_ups(service: Service) -> list[asyncio.Task[None]]:
    unfinished = await follow_ups.stores_with_work(service.ledger.urgent)
    stores = [service.store(store_id).follow_up for store_id in unfinished]
    return [task for each in stores for task in (each.start(), each.review_some_kits())]
