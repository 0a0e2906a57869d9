"""Gives expired holds back, by running compensate.lua on those that the ledger says are due."""

import asyncio
import time
from collections.abc import Iterator

import structlog

from inventory.contract import limits
from inventory.contract.records import Outcome
from inventory.contract.refusals import Refusal, Unavailable
from inventory.ledger.orders import deadlines
from inventory.service.process import Service
from inventory.service.store import Store
from inventory.telemetry import metrics
from inventory.writes import commands

log = structlog.get_logger()

_BACK_OFF_SECONDS = 0.5


class Sweeper:
    """Each store is swept by a task of its own, so that one store's trouble delays no other."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self.sweeping: dict[int, asyncio.Task[None]] = {}
        self._look_at = 0.0
        self._any_near = False

    async def tick(self) -> None:
        # Asking at every tick would be most of what an idle process does.
        if (now := time.monotonic()) >= self._look_at:
            self._any_near = await deadlines.any_near(self._service.ledger.urgent)
            self._look_at = now + deadlines.LOOK_AHEAD_SECONDS
        if not self._any_near:
            return
        for store_id in await deadlines.stores_with_due(self._service.ledger.urgent):
            if store_id not in self.sweeping:
                store = self._service.store(store_id)
                self.sweeping[store_id] = asyncio.create_task(self._sweep(store))

    async def stop(self) -> None:
        for task in self.sweeping.values():
            task.cancel()
        await asyncio.gather(*self.sweeping.values(), return_exceptions=True)

    async def _sweep(self, store: Store) -> None:
        try:
            while due := await deadlines.due(store.ledger.urgent, store.id):
                await _expire_all(store, due)
        except Refusal as error:
            level = log.debug if isinstance(error, Unavailable) else log.error
            level("sweep_failed", store_id=store.id, detail=error.detail)
            await asyncio.sleep(_BACK_OFF_SECONDS)
        except Exception:
            log.exception("sweep_failed", store_id=store.id)
            await asyncio.sleep(_BACK_OFF_SECONDS)
        finally:
            del self.sweeping[store.id]


async def _expire_all(store: Store, due: list[deadlines.Due]) -> None:
    """Two chunks at a time: one is decided while the other commits, and orders get in between."""
    chunks, found_at = _chunks(due), time.monotonic()

    async def expire_next() -> None:
        for chunk in chunks:
            await _expire(store, chunk, found_at)

    for failure in await asyncio.gather(expire_next(), expire_next(), return_exceptions=True):
        if failure:
            raise failure


def _chunks(due: list[deadlines.Due]) -> Iterator[list[deadlines.Due]]:
    first = size = 0
    for count, hold in enumerate(due, 1):
        size += hold.size
        if size >= limits.SWEEP_BYTES or count == len(due):
            yield due[first:count]
            first, size = count, 0


async def _expire(store: Store, due: list[deadlines.Due], found_at: float) -> None:
    results = await store.batcher.submit([commands.expire(hold.order_id) for hold in due])
    if count := sum(isinstance(result, Outcome) and result.released for result in results):
        late_ms = due[0].late_ms + round((time.monotonic() - found_at) * 1000)
        log.info("holds_expired", store_id=store.id, count=count, late_ms=late_ms)
        metrics.EXPIRY_LATENESS.observe(late_ms / 1000)
    for result in results:
        if isinstance(result, Refusal):
            raise result
