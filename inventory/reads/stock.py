"""One store's reads of stock, each from Redis if it can vouch for the SKUs."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Concatenate, ParamSpec, TypeVar

from inventory.contract import limits
from inventory.contract.answers import Availability, Available, Stock
from inventory.contract.journal import Head
from inventory.contract.refusals import Refusal, Unavailable
from inventory.engine import reads
from inventory.engine.connection import Engine
from inventory.ledger.access import stores
from inventory.reads import from_ledger
from inventory.writes.write_path import StoreLink

P = ParamSpec("P")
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
        readings = await self._from_redis(reads.stock, [sku])
        if not any(readings):
            async for snapshot in self._from_ledger([sku]):
                readings = [*await snapshot.readings()]
        return readings[0].answer() if readings and readings[0] else None

    async def availability(
        self, skus: Sequence[str], locations: Sequence[str] | None
    ) -> Availability:
        """Advisory: it asks Postgres only for SKUs that Redis cannot vouch for.

        A large read goes a part at a time, so that other requests get in between.
        """
        progress = _Progress()
        if not self._link.head:
            await self._refresh_head()
        locations = locations and list(dict.fromkeys(locations))
        found: dict[str, int | None] = {}
        left = skus
        while asked := left[: limits.READ_SKUS]:
            if not (offers := await self._from_redis(reads.offers, asked, locations)):
                break
            for sku, units in zip(asked, offers, strict=False):
                if units is not None:
                    found[sku] = None if units < 0 else units
            if left := left[len(offers) :]:
                progress.check(len(found), is_cut=len(offers) < len(asked))
        if others := [sku for sku in skus if sku not in found]:
            async for snapshot in self._from_ledger(others):
                found |= await snapshot.offers(locations)
                if snapshot.is_cut:
                    progress.check(len(found), is_cut=True)
        return Availability(
            items=[Available(sku, found[sku]) for sku in skus if sku in found],
            unknown=[sku for sku in others if sku not in found],
        )

    async def _refresh_head(self) -> None:
        link = self._link
        with suppress(Unavailable):
            link.saw(await stores.head(link.ledger, link.store_id, limits.PROBE_SECONDS))

    async def _from_redis(
        self,
        read: Callable[Concatenate[Engine, Head, P], Awaitable[list[T]]],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> list[T]:
        if self._link.head:
            with suppress(Unavailable, TimeoutError):
                async with asyncio.timeout(limits.PROBE_SECONDS):
                    return await read(self._link.engine, self._link.head, *args, **kwargs)
        return []

    async def _from_ledger(self, skus: Sequence[str]) -> AsyncIterator[from_ledger.Snapshot]:
        ledger, store_id = self._link.ledger, self._link.store_id
        async for found in from_ledger.snapshots(ledger, store_id, skus, _LEDGER_READ_SECONDS):
            if found.skus:
                self._load_soon(found.skus)
            yield found


class _Progress:
    """Ends a read in parts that would miss the deadline."""

    def __init__(self) -> None:
        self._give_up = time.monotonic() + limits.DEADLINE_SECONDS - limits.PROBE_SECONDS

    def check(self, done: int, *, is_cut: bool) -> None:
        """`is_cut` says that the last part was cut short by the number of its levels."""
        if time.monotonic() < self._give_up:
            return
        if not is_cut:
            raise Unavailable("The read did not finish in time")
        raise Refusal(
            "too_large",
            f"These SKUs have too many levels to read in time: {done:,} were read. "
            "Ask for fewer at a time.",
        )
