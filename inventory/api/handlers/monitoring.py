"""Probes and Prometheus metrics, for the operator."""

import asyncio
from contextlib import suppress

from msgspec.structs import astuple

from inventory.api.endpoint import handles
from inventory.contract import limits
from inventory.contract.answers import Health
from inventory.contract.fields import DEFAULT_STORE
from inventory.contract.operations import Monitoring
from inventory.contract.refusals import Refusal, Unavailable
from inventory.ledger.subscribers import webhooks
from inventory.service.keyring import Caller
from inventory.service.process import Service
from inventory.telemetry import metrics


@handles(Monitoring.live)
async def live() -> Health:
    return Health()


@handles(Monitoring.ready)
async def ready(service: Service) -> Health:
    await service.check_ready()
    return Health()


@handles(Monitoring.get_metrics)
async def get_metrics(caller: Caller, service: Service) -> bytes:
    if caller.store.id != await service.default_store_id():
        raise Refusal("forbidden", f"Metrics need a key of the store {DEFAULT_STORE}.")
    gauges = []
    with suppress(Unavailable, TimeoutError):  # The rest matter most while Postgres is away.
        async with asyncio.timeout(limits.PROBE_SECONDS):
            waiting, seconds, disabled = astuple(await webhooks.backlog(caller.store.ledger))
        gauges = [
            ("inventory_webhooks_waiting", "Webhooks with events to deliver.", waiting),
            ("inventory_webhook_backlog_seconds", "The longest that one has waited.", seconds),
            ("inventory_webhooks_disabled", "Webhooks whose endpoint answered 410.", disabled),
        ]
    return metrics.exposition(gauges)
