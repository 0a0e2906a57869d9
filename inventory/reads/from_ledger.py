"""Stock as the ledger has it: for lists, and for when Redis cannot answer."""

from collections.abc import Sequence

import msgspec

from inventory.contract import limits
from inventory.contract.answers import Page, Stock
from inventory.contract.records import STOCK, STORE, StockReading, StockRecord
from inventory.contract.refusals import Refusal
from inventory.contract.requests import FindStock
from inventory.engine import in_worker
from inventory.ledger.database.connection import Ledger
from inventory.ledger.stock import catalogue


class Snapshot:
    """Some SKUs' records, and their parts', at one moment."""

    def __init__(self, records: in_worker.Records, asked: Sequence[str]) -> None:
        self._records = records
        self.skus = [sku for sku in asked if STOCK + sku in records]
        """Those that were asked for, and that the store has."""

    def readings(self) -> list[StockReading]:
        figures = in_worker.figures(self._records, self.skus)
        return [
            StockReading(sku, msgspec.convert(self._records[STOCK + sku], StockRecord), at, units)
            for sku, (units, at) in zip(self.skus, figures, strict=True)
        ]

    def stock(self) -> list[Stock]:
        return [reading.answer() for reading in self.readings()]

    def offers(self, locations: Sequence[str] | None) -> dict[str, int | None]:
        self.require_locations(locations or ())
        offers = in_worker.offers(self._records, self.skus, locations)
        return dict(zip(self.skus, offers, strict=True))

    def require_locations(self, codes: Sequence[str]) -> None:
        known = {location["code"] for location in self._records[STORE]["locations"]}
        if unknown := [code for code in codes if code not in known]:
            raise Refusal("unknown_location", locations=unknown)


async def snapshot(
    ledger: Ledger, store_id: int, skus: Sequence[str], seconds: float = limits.DEADLINE_SECONDS
) -> Snapshot:
    return Snapshot(await catalogue.records(ledger, store_id, skus, seconds), skus)


async def find(ledger: Ledger, store_id: int, wanted: FindStock) -> Page[Stock]:
    page = await catalogue.find(ledger, store_id, wanted)
    found = await snapshot(ledger, store_id, page.items)
    found.require_locations([wanted.location] if wanted.location else [])
    return Page(found.stock(), page.next)
