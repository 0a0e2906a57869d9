"""Starts and stops a process's background tasks."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from inventory.contract import limits
from inventory.ledger.access import stores
from inventory.service.process import Service
from inventory.tasks import cancel
from inventory.workers import follow_ups, pruning, relay, upkeep, webhooks
from inventory.workers.repeat import repeat
from inventory.workers.sweeper import Sweeper

_KEY_CHECK_SECONDS = 1.0
_PRUNE_SECONDS = 60.0


@asynccontextmanager
async def background_work(
    service: Service, event_days: int = limits.EVENT_DAYS
) -> AsyncIterator[None]:
    sweeper = Sweeper(service)
    dispatcher = webhooks.Dispatcher(service)
    resume_follow_ups = partial(follow_ups.resume_follow_ups, service)
    send_alerts = partial(relay.relay_alerts, service)
    tasks = [
        asyncio.create_task(loop)
        for loop in (
            repeat("sweeper", sweeper.tick, limits.SWEEP_SECONDS),
            repeat("upkeep", upkeep.Upkeep(service).tick, upkeep.TICK_SECONDS),
            repeat("follow-ups", resume_follow_ups, follow_ups.TICK_SECONDS),
            repeat("relay", send_alerts, relay.TICK_SECONDS, service.alerts_committed),
            repeat("webhooks", dispatcher.tick, webhooks.TICK_SECONDS, service.webhooks_due),
            repeat("leases", dispatcher.renew, webhooks.RENEW_SECONDS),
            repeat("pruning", partial(pruning.prune, service.ledger, event_days), _PRUNE_SECONDS),
            repeat("keys", service.keyring.drop_revoked, _KEY_CHECK_SECONDS),
            repeat("tokens", partial(stores.prune_tokens, service.ledger), _PRUNE_SECONDS),
        )
    ]
    try:
        yield
    finally:
        await cancel(tasks)
        await asyncio.gather(sweeper.stop(), dispatcher.stop())
