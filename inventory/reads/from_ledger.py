"""Stock as the ledger has it: for lists, and for when Redis cannot answer."""

import time
from collections.abc import AsyncIterator, Sequence

import msgspec

from inventory.contract import limits
from inventory.contract.answers import Page, Stock
from inventory.contract.records import STOCK, STORE, StockReading
from inventory.contract.refusals import Refusal
from inventory.contract.requests import FindStock
from inventory.engine import in_worker
from inventory.ledger.database.connection import Ledger
from inventory.ledger.stock import catalogue

_SKUS_AT_ONCE = 4 * limits.READ_SKUS


class Snapshot:
    """Some SKUs' records, and their parts', at one moment."""

    def __init__(self, records: in_worker.Records, asked: Sequence[str], is_cut: bool) -> None:
        self._records = records
        self.skus = [sku for sku in asked if STOCK + sku in records]
        """Those that were asked for, and that the store has."""
        self.is_cut = is_cut
        """It stopped at the most levels that one read may bring."""

    async def readings(self) -> list[StockReading]:
        found = await in_worker.figures(self._records, self.skus)
        for sku, reading in zip(self.skus, found, strict=True):
            reading.update(sku=sku, record=self._records[STOCK + sku])
        return msgspec.convert(found, list[StockReading], strict=False)

    async def offers(self, locations: Sequence[str] | None) -> dict[str, int | None]:
        self.require_locations(locations or ())
        offers = await in_worker.offers(self._records, self.skus, locations)
        return dict(zip(self.skus, offers, strict=True))

    def require_locations(self, codes: Sequence[str]) -> None:
        known = {location["code"] for location in self._records[STORE]["locations"]}
        if unknown := [code for code in codes if code not in known]:
            raise Refusal("unknown_location", locations=unknown)


async def snapshots(
    ledger: Ledger, store_id: int, skus: Sequence[str], seconds: float = limits.DEADLINE_SECONDS
) -> AsyncIterator[Snapshot]:
    """As many as these SKUs take, and at least one. `seconds` is for each."""
    while True:
        asked = skus[:_SKUS_AT_ONCE]
        count, records = await catalogue.records(ledger, store_id, asked, seconds)
        yield Snapshot(records, asked[:count], count < len(asked))
        if not (skus := skus[count:]):
            return


async def readings(ledger: Ledger, store_id: int, skus: Sequence[str]) -> list[StockReading]:
    """Of those SKUs that the store has."""
    found = snapshots(ledger, store_id, skus)
    return [reading async for each in found for reading in await each.readings()]


async def find(ledger: Ledger, store_id: int, wanted: FindStock) -> Page[Stock]:
    """A page of SKUs with very many levels ends early."""
    enough_at = time.monotonic() + limits.DEADLINE_SECONDS / 2
    page, items, levels = await catalogue.find(ledger, store_id, wanted), list[Stock](), 0
    async for snapshot in snapshots(ledger, store_id, page.items):
        snapshot.require_locations([wanted.location] if wanted.location else [])
        for reading in await snapshot.readings():
            items.append(reading.answer())
            levels += len(reading.record.levels)
        if snapshot.is_cut and (levels >= limits.PAGE_LEVELS or time.monotonic() > enough_at):
            return Page(items, catalogue.cursor_after(items[-1].sku))
    return Page(items, page.next)
