"""Bounds the batches that a worker has under way, over all its stores.

More would only share the same cores. A batch that waits here fills up instead.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from inventory.contract import limits


class BatchSlots:
    def __init__(self) -> None:
        self._free = asyncio.Semaphore(limits.BATCH_SLOTS)

    async def take(self, deadline: float) -> Callable[[], None]:
        """Gives a function that frees the slot. It is soon freed anyway, in case a store is stuck.

        A batch that has only half its time left goes without a slot.
        """
        if not self._free.locked():
            await self._free.acquire()
        elif not await self._wait(deadline - limits.DEADLINE_SECONDS / 2):
            return lambda: None

        def end() -> None:
            if not lapse.cancelled():
                lapse.cancel()
                self._free.release()

        lapse = asyncio.get_running_loop().call_later(limits.OVERLAP_SECONDS, end)
        return end

    async def _wait(self, until: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(until):
                return await self._free.acquire()
        return False
