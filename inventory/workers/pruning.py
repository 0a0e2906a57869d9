"""Prunes events and deliveries once they are older than the operator keeps them."""

from datetime import timedelta

import structlog

from inventory.ledger.database.connection import Ledger
from inventory.ledger.subscribers import pruning

log = structlog.get_logger()


async def prune(ledger: Ledger, days: int) -> None:
    age = timedelta(days=days)
    while store_ids := await pruning.stores_with_old_events(ledger, age):
        for store_id in store_ids:
            for webhook in await pruning.prune_events(ledger, store_id, age):
                log.warning("webhook_lost_events", store_id=store_id, webhook=webhook)
    while await pruning.prune_deliveries(ledger, age):
        pass
