"""A store's time never goes back by itself. This takes it back when the clock was corrected."""

import asyncio
import time

import structlog

from inventory.contract import limits
from inventory.contract.refusals import Unavailable
from inventory.ledger import clock
from inventory.ledger.database.connection import Ledger
from inventory.telemetry import metrics

log = structlog.get_logger()


def was_corrected(last_ms: int, ahead_ms: int) -> bool:
    """Whether a last entry that is this far ahead of the ledger's clock has the wrong time.

    It may be the clock that has just gone wrong. This machine's own has the casting vote.
    """
    return ahead_ms >= limits.CLOCK_STEP_MS and time.time() * 1000 < last_ms - ahead_ms / 2


class Rewinder:
    """One store's. A rewind outlasts the writes that wait for it, or a long one would never end."""

    def __init__(self) -> None:
        self._running: dict[asyncio.Task[bool], float] = {}

    async def rewind(self, ledger: Ledger, store_id: int) -> bool:
        """Whether it ended the generation."""
        # One that is older may be on a dead connection. If not, it has the store's lock.
        recent = time.monotonic() - limits.DEADLINE_SECONDS
        task = next((task for task, began in self._running.items() if began > recent), None)
        if not task:
            task = asyncio.create_task(_rewind(ledger, store_id))
            self._running[task] = time.monotonic()
            task.add_done_callback(self._running.pop)
        return await asyncio.shield(task)


async def _rewind(ledger: Ledger, store_id: int) -> bool:
    try:
        step_ms = await clock.rewind(ledger, store_id)
    except Unavailable as error:
        log.warning("rewind_failed", store_id=store_id, error=error.error)
        return False
    if step_ms:
        log.warning("clock_corrected", store_id=store_id, step_ms=step_ms)
        metrics.GENERATION_CHANGES.labels("clock_corrected").inc()
    return bool(step_ms)
