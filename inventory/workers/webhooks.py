"""Delivers webhooks: each in a task of its own, one message at a time, in order.

A message goes only after the one before it was taken or given up on. So even two senders, when a
frozen one wakes, can cause repeats but cannot change the order in which messages first arrive.
"""

import asyncio
import random
import secrets
import time
from contextlib import suppress
from datetime import timedelta
from http import HTTPStatus

import structlog

from inventory.contract import limits
from inventory.contract.refusals import Unavailable
from inventory.ledger.subscribers import deliveries, events, leases, webhooks
from inventory.ledger.subscribers.deliveries import Parcel
from inventory.ledger.subscribers.leases import Lease
from inventory.service.process import Service
from inventory.tasks import cancel

log = structlog.get_logger()

TICK_SECONDS = 0.5
"""A commit wakes the dispatcher at once. The tick is for retries, and what a dead worker left."""
RENEW_SECONDS = limits.LEASE_SECONDS / 5
# However fast commits come, the ledger is asked no more often than this.
_GATHER_SECONDS = 0.01


class Dispatcher:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._ledger = service.ledger
        self._name = secrets.token_hex(8)
        self.sending: dict[int, asyncio.Task[None]] = {}

    async def tick(self) -> None:
        due, self._service.busy_webhook_stores = await leases.survey(self._ledger)
        if due := [key for key in due if key not in self.sending]:
            for lease in await leases.take(self._ledger, self._name, due):
                self.sending[lease.key] = asyncio.create_task(self._take_turn(lease))
        await asyncio.sleep(_GATHER_SECONDS)

    async def renew(self) -> None:
        if self.sending:
            await leases.renew(self._ledger, self._name, self.sending)

    async def stop(self) -> None:
        """Lets quick endpoints' turns end, so that a restart repeats nothing to them."""
        if self.sending:
            await asyncio.wait(self.sending.values(), timeout=limits.PROBE_SECONDS)
        if unfinished := dict(self.sending):
            await cancel(unfinished.values())
            with suppress(Unavailable, TimeoutError):  # The leases run out in any case.
                async with asyncio.timeout(limits.PROBE_SECONDS):
                    await leases.release(self._ledger, self._name, unfinished)

    async def _take_turn(self, lease: Lease) -> None:
        try:
            due = lease.due_delivery
            await (self._retry(lease, due) if due else self._send_new(lease))
            await leases.release(self._ledger, self._name, [lease.key])
            # Commits during the turn found the lease taken, in this process or in another.
            self._service.webhooks_due.set()
        except Unavailable:
            pass  # The lease runs out, and whatever was not recorded goes again.
        except Exception:
            log.exception("task_failed", task="webhooks", webhook=lease.id)
        finally:
            del self.sending[lease.key]

    async def _retry(self, lease: Lease, delivery_id: int) -> None:
        if parcel := await deliveries.pending(self._ledger, lease.key, delivery_id):
            await self._attempt(lease, parcel)
            await deliveries.record_retry(self._ledger, lease.key, delivery_id, parcel)

    async def _send_new(self, lease: Lease) -> None:
        types = frozenset(lease.types)
        found = await events.read(self._ledger, lease.store_id, lease.position, types)
        position, parcels = found.through, []
        turn_ends = time.monotonic() + limits.TURN_SECONDS
        for event in found.events:
            parcel = Parcel(f"evt_{lease.store_id}_{event.id}", event.id, event.type, event.json)
            parcels.append(parcel)
            await self._attempt(lease, parcel)
            if parcel.error or time.monotonic() > turn_ends:
                position = event.id
                break
        await deliveries.add(self._ledger, lease.key, parcels, position)

    async def _attempt(self, lease: Lease, parcel: Parcel) -> None:
        asked = await self._service.courier.attempt(lease.url, lease.secrets, parcel)
        if not parcel.error:
            return
        if parcel.event_id is None:
            outcome = "webhook_test_failed"
        elif parcel.status == HTTPStatus.GONE:
            await webhooks.disable(self._ledger, lease.key)
            outcome, parcel.wait = "webhook_disabled", timedelta(0)  # Due once it is enabled.
        elif parcel.attempts <= len(limits.RETRY_SECONDS):
            outcome, parcel.wait = "webhook_attempt_failed", _wait(parcel.attempts, asked)
        else:
            outcome = "webhook_gave_up"
        log.warning(
            outcome,
            store_id=lease.store_id,
            webhook=lease.id,
            event_id=parcel.event_id,
            attempts=parcel.attempts,
            error=parcel.error,
        )


def _wait(attempts: int, asked_seconds: float) -> timedelta:
    seconds = max(
        limits.RETRY_SECONDS[attempts - 1], min(asked_seconds, limits.RETRY_AFTER_SECONDS)
    )
    return timedelta(seconds=seconds * random.uniform(1, 1 + limits.RETRY_JITTER))
