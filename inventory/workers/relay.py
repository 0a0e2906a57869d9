"""Publishes committed alerts on Redis Pub/Sub, in order, from one process a store at a time."""

from inventory.contract.events import ALERT_CHANNEL
from inventory.ledger.subscribers import events
from inventory.service.process import Service

TICK_SECONDS = 1.0
"""A commit wakes the relay at once. The tick is for alerts that a dead worker left."""


async def relay_alerts(service: Service) -> None:
    for store_id in await events.stores_with_unsent(service.ledger):
        async with events.unsent(service.ledger, store_id) as page:
            await service.engine.publish(ALERT_CHANNEL, [event.json for event in page])
        if page:  # There may be more.
            service.alerts_committed.set()
