"""One store's reads of stock, each from Redis if it can vouch for the SKUs."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from inventory.contract import limits
from inventory.contract.answers import Availability, Available, Stock
from inventory.contract.journal import Head
from inventory.contract.refusals import Unavailable
from inventory.engine import reads
from inventory.engine.connection import Engine
from inventory.ledger.access import stores
from inventory.reads import from_ledger
from inventory.writes.write_path import StoreLink

T = TypeVar("T")

# A read may already have waited for the head and for Redis.
_LEDGER_READ_SECONDS = limits.DEADLINE_SECONDS - 2 * limits.PROBE_SECONDS


class StockReader:
    def __init__(self, link: StoreLink, load_soon: Callable[[Sequence[str]], None]) -> None:
        """`load_soon` is told of SKUs that Redis lacked."""
        self._link, self._load_soon = link, load_soon

    async def stock(self, sku: str) -> Stock | None:
        """Never older than an answered write, unless Postgres is away."""
        await self._refresh_head()
        if reading := (await self._from_redis(partial(reads.stock, skus=[sku]))).get(sku):
            return reading.answer()
        return next(iter((await self._from_ledger([sku])).stock()), None)

    async def availability(
        self, skus: Sequence[str], locations: Sequence[str] | None
    ) -> Availability:
        """Advisory: it asks Postgres only for SKUs that Redis cannot vouch for."""
        if not self._link.head:
            await self._refresh_head()
        locations = locations and list(dict.fromkeys(locations))
        found = await self._from_redis(partial(reads.offers, skus=skus, locations=locations))
        if others := [sku for sku in skus if sku not in found]:
            found |= (await self._from_ledger(others)).offers(locations)
        return Availability(
            items=[Available(sku, found[sku]) for sku in skus if sku in found],
            unknown=[sku for sku in others if sku not in found],
        )

    async def _refresh_head(self) -> None:
        link = self._link
        with suppress(Unavailable):
            link.saw(await stores.head(link.ledger, link.store_id, limits.PROBE_SECONDS))

    async def _from_redis(
        self, read: Callable[[Engine, Head], Awaitable[dict[str, T]]]
    ) -> dict[str, T]:
        if self._link.head:
            with suppress(Unavailable, TimeoutError):
                async with asyncio.timeout(limits.PROBE_SECONDS):
                    return await read(self._link.engine, self._link.head)
        return {}

    async def _from_ledger(self, skus: Sequence[str]) -> from_ledger.Snapshot:
        link = self._link
        found = await from_ledger.snapshot(link.ledger, link.store_id, skus, _LEDGER_READ_SECONDS)
        if found.skus:
            self._load_soon(found.skus)
        return found
