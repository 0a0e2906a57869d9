"""One store, as a worker sees it: writes through the batcher, and reads from either server."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from inventory.contract import limits
from inventory.contract.answers import Availability, Available, Stock
from inventory.contract.chain import Head
from inventory.contract.records import Outcome
from inventory.contract.refusals import Refusal, Unavailable
from inventory.engine import reads
from inventory.engine.connection import Engine
from inventory.ledger.access import stores
from inventory.ledger.stock import catalogue
from inventory.ledger.stock.shelves import Shelves
from inventory.writes import commands
from inventory.writes.batcher import Batcher
from inventory.writes.follow_up import FollowUp
from inventory.writes.write_path import Result, StoreLink

T = TypeVar("T")

# A read may already have waited for the head and for Redis.
_LEDGER_READ_SECONDS = limits.DEADLINE_SECONDS - 2 * limits.PROBE_SECONDS
_FOLLOW_UP_SECONDS = limits.DEADLINE_SECONDS / 2


class Store:
    def __init__(self, link: StoreLink) -> None:
        self.id = link.store_id
        self.ledger = link.ledger
        self.link = link
        self.batcher = Batcher(link)
        self.follow_up = FollowUp(link, self.batcher)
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
            return await self._followed_up(result, started + _FOLLOW_UP_SECONDS)
        return result

    async def stock(self, sku: str) -> Stock | None:
        """Never older than an answered write, unless Postgres is away."""
        await self._refresh_head()
        reading = (await self._from_redis(partial(reads.stock, skus=[sku]))).get(sku)
        if not reading:
            shelves = await self._from_ledger([sku])
            reading = shelves.reading(sku) if sku in shelves.records else None
        return reading.answer() if reading else None

    async def availability(
        self, skus: Sequence[str], locations: Sequence[str] | None
    ) -> Availability:
        """Advisory: it asks Postgres only for SKUs that Redis cannot vouch for."""
        if not self.link.head:
            await self._refresh_head()
        locations = locations and list(dict.fromkeys(locations))
        found = await self._from_redis(partial(reads.offers, skus=skus, locations=locations))
        if others := [sku for sku in skus if sku not in found]:
            found |= (await self._from_ledger(others)).offers(others, locations)
        return Availability(
            items=[Available(sku, found[sku]) for sku in skus if sku in found],
            unknown=[sku for sku in others if sku not in found],
        )

    def load_soon(self, skus: Sequence[str] = ()) -> None:
        """Brings Redis and the ledger together, with these SKUs loaded. One at a time."""
        if not self._loading or self._loading.done():
            with suppress(Unavailable):
                self._loading = self.batcher.submit([commands.load(skus[: limits.LINES])])

    async def _refresh_head(self) -> None:
        with suppress(Unavailable):
            self.link.saw(await stores.head(self.ledger, self.id, limits.PROBE_SECONDS))

    async def _followed_up(self, outcome: Outcome, until: float) -> Outcome:
        """Lets the caller see backorders covered, unless there are so many that it takes long."""
        with suppress(Refusal, TimeoutError):
            async with asyncio.timeout_at(until):
                await asyncio.shield(self.follow_up.start())
                if outcome.stock:
                    skus = [reading.sku for reading in outcome.stock]
                    shelves = await catalogue.shelves(self.ledger, self.id, skus)
                    outcome.stock = [shelves.reading(sku) for sku in skus]
        return outcome

    async def _from_redis(
        self, read: Callable[[Engine, Head], Awaitable[dict[str, T]]]
    ) -> dict[str, T]:
        if self.link.head:
            with suppress(Unavailable, TimeoutError):
                async with asyncio.timeout(limits.PROBE_SECONDS):
                    return await read(self.link.engine, self.link.head)
        return {}

    async def _from_ledger(self, skus: Sequence[str]) -> Shelves:
        shelves = await catalogue.shelves(self.ledger, self.id, skus, _LEDGER_READ_SECONDS)
        if shelves.records:
            self.load_soon(list(shelves.records))
        return shelves
