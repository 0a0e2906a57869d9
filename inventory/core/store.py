"""One store, as a worker sees it: writes through the batcher, and reads from either server."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from inventory.contract import limits
from inventory.contract.answers import Availability, Available, Stock
from inventory.contract.chain import Head
from inventory.contract.records import Outcome, StockReading
from inventory.contract.refusals import Refusal, Unavailable
from inventory.core import commands
from inventory.core.batcher import Batcher
from inventory.core.write_path import Channel, Result
from inventory.engine import reads
from inventory.engine.connection import Engine
from inventory.ledger import stock, stores

T = TypeVar("T")

# A read may already have waited for the head and for Redis.
_LEDGER_READ_SECONDS = limits.DEADLINE_SECONDS - 2 * limits.PROBE_SECONDS


class Store:
    def __init__(self, channel: Channel) -> None:
        self.id = channel.store_id
        self.ledger = channel.ledger
        self.channel = channel
        self.batcher = Batcher(channel)
        self._loading: asyncio.Future[list[Result]] | None = None

    async def submit(self, command: commands.Command) -> Outcome:
        """Returns once the ledger holds the outcome. Raises a refusal."""
        [result] = await self.batcher.submit((command,))
        if isinstance(result, Refusal):
            # A batch's failure is shared, and must not gather every request's traceback.
            raise result.with_traceback(None)
        return result

    async def stock(self, sku: str) -> Stock | None:
        """Never older than an answered write, unless Postgres is away."""
        await self._refresh_head()
        found = await self._from_redis(reads.stock, [sku]) or await self._from_ledger([sku])
        return found[sku].answer() if found else None

    async def availability(self, skus: Sequence[str]) -> Availability:
        """Advisory: it asks Postgres only for SKUs that Redis cannot vouch for."""
        if not self.channel.head:
            await self._refresh_head()
        found = await self._from_redis(reads.available, skus)
        if others := [sku for sku in skus if sku not in found]:
            for sku, reading in (await self._from_ledger(others)).items():
                found[sku] = reading.available
        return Availability(
            items=[Available(sku, max(found[sku], 0)) for sku in skus if sku in found],
            unknown=[sku for sku in others if sku not in found],
        )

    def load_soon(self, skus: Sequence[str] = ()) -> None:
        """Brings Redis and the ledger together, with these SKUs loaded. One at a time."""
        if not self._loading or self._loading.done():
            with suppress(Unavailable):
                self._loading = self.batcher.submit([commands.load(skus[: limits.LINES])])

    async def _refresh_head(self) -> None:
        with suppress(Unavailable):
            self.channel.saw(await stores.head(self.ledger, self.id, limits.PROBE_SECONDS))

    async def _from_redis(
        self,
        read: Callable[[Engine, Head, Sequence[str]], Awaitable[dict[str, T]]],
        skus: Sequence[str],
    ) -> dict[str, T]:
        if self.channel.head:
            with suppress(Unavailable, TimeoutError):
                async with asyncio.timeout(limits.PROBE_SECONDS):
                    return await read(self.channel.engine, self.channel.head, skus)
        return {}

    async def _from_ledger(self, skus: Sequence[str]) -> dict[str, StockReading]:
        found = await stock.readings(self.ledger, self.id, skus, _LEDGER_READ_SECONDS)
        if found:
            self.load_soon(list(found))
        return found
