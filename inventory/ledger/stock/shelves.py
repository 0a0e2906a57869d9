"""Availability from the ledger's records, for lists and for when Redis cannot answer.

This is the one stock rule that also stands outside Lua, in lua/lib/stock/readings.lua. No write is
decided by it, and a test holds the two together.
"""

from collections.abc import Iterable, Sequence

from inventory.contract.answers import Component
from inventory.contract.records import StockReading, StockRecord, StoreRecord
from inventory.contract.refusals import Refusal


class Shelves:
    def __init__(self, store: StoreRecord, records: dict[str, StockRecord]) -> None:
        """`records` holds the SKUs that were asked for and exist, and their parts."""
        self.records = records
        self._locations = {location.code: location for location in store.locations}
        self._sellable = [location.code for location in store.locations if location.sellable]

    def reading(self, sku: str) -> StockReading:
        record = self.records[sku]
        if record.policy.components or not record.policy.tracked:
            return StockReading(sku, record, self._whole_units(sku, self._sellable))
        return StockReading(sku, record, self._available(record))

    def offers(self, skus: Iterable[str], named: Sequence[str] | None) -> dict[str, int | None]:
        if unknown := [code for code in named or () if code not in self._locations]:
            raise Refusal("unknown_location", locations=unknown)
        sources = [
            code
            for code in self._sellable
            if (code in named if named else not self._locations[code].explicit_only)
        ]
        return {
            sku: self._whole_units(sku, sources) if self._is_for_sale(sku) else 0
            for sku in skus
            if sku in self.records
        }

    def _parts(self, sku: str) -> list[Component]:
        return self.records[sku].policy.components or [Component(sku, 1)]

    def _is_for_sale(self, sku: str) -> bool:
        named = [sku, *(part.sku for part in self._parts(sku))]
        return all(self.records[each].policy.active for each in named)

    def _available(self, record: StockRecord) -> int:
        free = sum(
            level.on_hand - level.reserved
            for code, level in record.levels.items()
            if self._locations[code].sellable
        )
        return free - record.backordered - record.policy.safety_stock

    def _whole_units(self, sku: str, sources: Sequence[str]) -> int | None:
        parts = [(self.records[part.sku], part.quantity) for part in self._parts(sku)]
        counted = [(record, quantity) for record, quantity in parts if record.policy.tracked]
        if not counted:
            return None
        on_shelves = sum(
            min(_free(record, code) // quantity for record, quantity in counted) for code in sources
        )
        in_total = min(self._available(record) // quantity for record, quantity in counted)
        return max(0, min(on_shelves, in_total))


def _free(record: StockRecord, location: str) -> int:
    level = record.levels.get(location)
    return max(0, level.on_hand - level.reserved) if level else 0
