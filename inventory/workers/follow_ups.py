"""Takes on follow-up work that no request is waiting for: an expiry's, or a dead worker's."""

import asyncio

from inventory.ledger.stock import follow_ups
from inventory.service.process import Service

TICK_SECONDS = 0.5


async def resume_follow_ups(service: Service) -> list[asyncio.Task[None]]:
    unfinished = await follow_ups.stores_with_work(service.ledger.urgent)
    return [service.store(store_id).follow_up.start() for store_id in unfinished]
