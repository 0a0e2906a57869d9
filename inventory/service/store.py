"""One store, as a worker sees it: writes through the batcher, and reads from either server."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from inventory.contract import limits
from inventory.contract.records import Outcome
from inventory.contract.refusals import Refusal, Unavailable
from inventory.reads import from_ledger
from inventory.reads.stock import StockReader
from inventory.writes import commands
from inventory.writes.batcher import Batcher
from inventory.writes.follow_up import FollowUp
from inventory.writes.write_path import Result, StoreLink

_FOLLOW_UP_SECONDS = limits.DEADLINE_SECONDS / 2


class Store:
    def __init__(self, link: StoreLink) -> None:
        self.id = link.store_id
        self.ledger = link.ledger
        self.link = link
        self.batcher = Batcher(link)
        self.follow_up = FollowUp(link, self.batcher)
        reader = StockReader(link, self.load_soon)
        self.stock, self.availability = reader.stock, reader.availability
        self._loop = asyncio.get_running_loop()
        self._loading: asyncio.Future[list[Result]] | None = None

    async def submit(self, command: commands.Command) -> Outcome:
        """Returns once the ledger holds the outcome. Raises a refusal."""
        started = self._loop.time()
        [result] = await self.batcher.submit((command,))
        if isinstance(result, Refusal):
            # A batch's failure is shared, and must not gather every request's traceback.
            raise result.with_traceback(None)
        if result.follow_up:
            await self._follow_up(result, started + _FOLLOW_UP_SECONDS)
        if result.unread:
            result.stock = await from_ledger.readings(self.ledger, self.id, result.unread)
        return result

    def load_soon(self, skus: Sequence[str] = ()) -> None:
        """Brings Redis and the ledger together, with these SKUs loaded. One at a time."""
        if not self._loading or self._loading.done():
            with suppress(Unavailable):
                self._loading = self.batcher.submit([commands.load(skus[: limits.LINES])])

    async def _follow_up(self, outcome: Outcome, until: float) -> None:
        """Lets the caller see backorders covered, unless there are so many that it takes long."""
        with suppress(Refusal, TimeoutError):
            async with asyncio.timeout_at(until):
                await asyncio.shield(self.follow_up.start())
                if outcome.stock:
                    skus = [reading.sku for reading in outcome.stock]
                    outcome.stock = await from_ledger.readings(self.ledger, self.id, skus)
