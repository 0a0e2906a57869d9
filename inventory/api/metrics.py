"""Prometheus metrics, for the operator."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Annotated

from msgspec.structs import astuple

from inventory.api.route import Stream, route
from inventory.contract import limits
from inventory.contract.fields import DEFAULT_STORE
from inventory.contract.refusals import Refusal, Unavailable
from inventory.contract.roles import READ
from inventory.ledger.subscribers import webhooks
from inventory.service.keyring import Caller
from inventory.service.process import Service
from inventory.telemetry import metrics


@route("GET /metrics", READ)
async def get_metrics(caller: Caller, service: Service) -> Annotated[Stream, metrics.MEDIA_TYPE]:
    """Metrics of all workers. They cover every store, so the key must be the default store's."""
    if caller.store.id != await service.default_store_id():
        raise Refusal("forbidden", f"Metrics need a key of the store {DEFAULT_STORE}.")
    gauges = []
    with suppress(Unavailable, TimeoutError):  # The rest matter most while Postgres is away.
        async with asyncio.timeout(limits.PROBE_SECONDS):
            waiting, seconds = astuple(await webhooks.backlog(caller.store.ledger))
        gauges = [
            ("inventory_webhooks_waiting", "Webhooks with events to deliver.", waiting),
            ("inventory_webhook_backlog_seconds", "The longest that one has waited.", seconds),
        ]

    async def chunks() -> AsyncGenerator[bytes, None]:
        yield metrics.exposition(gauges)

    return Stream(chunks())
