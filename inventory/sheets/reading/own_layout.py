"""What our layout has besides a quantity: a SKU's details, and how all stood when exported."""

from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache

import msgspec

from inventory.contract import limits
from inventory.contract.fields import Moment, milliseconds
from inventory.contract.imports import Detail, ImportOptions, Use
from inventory.contract.plans import Cell, Stamp
from inventory.sheets.cells import BadCell, shown, text_in
from inventory.sheets.entries import Entry
from inventory.sheets.reading.quantities import Quantities, is_blank

HEADER = (
    *("sku", "location", "on_hand", "reserved", "expected_on_hand", "name", "low_stock_threshold"),
    *("exported_at", "expected_name", "expected_low_stock_threshold", "last_movement"),
)
"""An import compares a cell with its `expected_` twin, to tell whether somebody has edited it."""

USES: frozenset[Use] = frozenset({"expected_on_hand", "name", "low_stock_threshold"})
_TWINS: dict[Detail, Use] = {
    "name": "expected_name",
    "low_stock_threshold": "expected_low_stock_threshold",
}


def read(
    entry: Entry, written: Mapping[Use, str], quantities: Quantities, options: ImportOptions
) -> None:
    expected = written.get("expected_on_hand", "")
    entry.expected = None if is_blank(expected) else max(0, quantities.read(expected))
    if entry.expected is not None:
        movement = written.get("last_movement", "")
        last_movement = limits.LEVEL if is_blank(movement) else quantities.read(movement)
        entry.stamp = _stamp(written.get("exported_at", "").strip(), last_movement)
        if options.as_of == "export" and not entry.stamp and not entry.is_untouched:
            raise BadCell(
                f"{shown(written['exported_at'])} is not the time of an export, such as "
                "2027-01-02T10:00:00.000Z. Give the time of the count as `as_of` instead."
            )
    details = []
    for field, twin in _TWINS.items():
        if field in written:
            is_exported = twin in written and entry.expected is not None
            cell = Cell(field, _value(field, written[field], quantities), is_exported)
            if is_exported:
                is_same = written[twin] == written[field]
                cell.exported = cell.value if is_same else _value(field, written[twin], quantities)
            # Only a name can be taken away, and only by emptying a cell that was exported.
            if cell.value is not None or (field == "name" and cell.exported):
                details.append(cell)
    entry.details = tuple(details)


def _value(field: Detail, cell: str, quantities: Quantities) -> str | int | None:
    if not cell.strip():
        return None
    if field == "name":
        return text_in(cell, "name")
    if (threshold := quantities.read(cell)) < 0:
        raise BadCell(f"The threshold {shown(cell)} is negative.")
    return threshold


@lru_cache(maxsize=64)  # An export's rows share theirs.
def _stamp(exported_at: str, last_movement: int) -> Stamp | None:
    try:
        moment: datetime = msgspec.convert(exported_at, Moment)
    except msgspec.ValidationError:
        return None
    return Stamp(milliseconds(moment) or 0, max(0, last_movement))
