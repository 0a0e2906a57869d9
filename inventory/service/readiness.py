"""Whether this worker could take an order now, found by trying a write on each server."""

import asyncio
import time

from inventory.contract import limits
from inventory.contract.refusals import Unavailable
from inventory.engine import probe as redis
from inventory.engine.connection import Engine
from inventory.ledger import probe as postgres
from inventory.ledger.database.connection import Ledger


class Readiness:
    """Callers share a trial that has yet to begin, so no answer is stale and a flood is cheap."""

    def __init__(self, engine: Engine, ledger: Ledger) -> None:
        self._engine, self._ledger = engine, ledger
        self._next: asyncio.Task[Unavailable | None] | None = None
        self._not_before = 0.0

    async def check(self) -> None:
        self._next = self._next or asyncio.create_task(self._trial())
        if failure := await asyncio.shield(self._next):
            raise failure.with_traceback(None)

    async def _trial(self) -> Unavailable | None:
        await asyncio.sleep(self._not_before - time.monotonic())
        self._next, self._not_before = None, time.monotonic() + limits.READY_SECONDS
        try:
            await postgres.try_write(self._ledger)
            async with asyncio.timeout(limits.PROBE_SECONDS):
                await redis.try_write(self._engine)
        except TimeoutError as error:
            return Unavailable("Redis is unavailable", error)
        except Unavailable as error:
            return error
        return None
