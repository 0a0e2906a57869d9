"""Holds a file's rows against each other: those for one level, and those for one SKU."""

from itertools import groupby
from operator import attrgetter

from inventory.contract import limits
from inventory.contract.plans import Cell
from inventory.sheets.cells import BadFile, folded, shown
from inventory.sheets.entries import Entry


class Gathering:
    def __init__(self, dividing: list[str], *, sums: bool) -> None:
        self._dividing, self._sums = dividing, sums
        self.entries: list[Entry] = []
        self.parts: dict[int | None, tuple[str, ...]] = {}
        """Each row's cells in the `dividing` columns, such as its bin and its lot."""

    def reconciled(self) -> list[Entry]:
        """In the file's order, but with a SKU's entries together, so that they change together."""
        first: dict[str, int] = {}
        places = [
            first.setdefault(entry.sku, at) if entry.sku else at
            for at, entry in enumerate(self.entries)
        ]
        entries = [self.entries[at] for at in sorted(range(len(places)), key=places.__getitem__)]
        first.clear()
        spellings: dict[str, list[Entry]] = {}
        for _, of_sku in groupby((each for each in entries if not each.set_aside), _sku):
            group = list(of_sku)
            if len(group) > 1:
                _reconcile_details(group)
                self._reconcile_levels(group)
            if (other := spellings.setdefault(folded(group[0].sku), group)) is not group:
                _pair(group, other)
        if sum(not entry.set_aside for entry in entries) > limits.FILE_LEVELS:
            raise too_many_levels()
        return entries

    def _reconcile_levels(self, group: list[Entry]) -> None:
        levels: dict[str, Entry] = {}
        for entry in (each for each in group if not each.set_aside):
            first = levels.setdefault(entry.location, entry)
            if first is entry:
                continue
            if self._sums:
                first.quantity += entry.quantity
                entry.put_aside("repeat", f"It is added to row {first.row}.")
            elif difference := self._difference(first, entry):
                message = (
                    f"Rows {first.row} and {entry.row} give {shown(entry.sku)} at "
                    f"{shown(entry.location)}, and differ in {difference}. Each could be a part "
                    "of the stock there, or all of it. Write one row with the total."
                )
                _dispute(first, entry, message)
            elif _figures(first) == _figures(entry):
                entry.put_aside("repeat", f"It is the same as row {first.row}.")
            else:
                message = (
                    f"Rows {first.row} and {entry.row} disagree about {shown(entry.sku)} at "
                    f"{shown(entry.location)}: {_said(first)} and {_said(entry)}. Keep one."
                )
                _dispute(first, entry, message)
            if entry.set_aside == "repeat":
                first.details, entry.details = (*first.details, *entry.details), ()
                first.is_unplaced |= entry.is_unplaced

    def _difference(self, first: Entry, second: Entry) -> str | None:
        parts = (self.parts.get(entry.row, ()) for entry in (first, second))
        for heading, one, other in zip(self._dividing, *parts, strict=True):
            if one != other:
                return f"{heading}: {shown(one)} and {shown(other)}"
        return None


def too_many_levels() -> BadFile:
    return BadFile(f"The file sets over {limits.FILE_LEVELS:,} levels. Split it.", too_large=True)


_sku = attrgetter("sku")
_figures = attrgetter("quantity", "expected")


def _reconcile_details(group: list[Entry]) -> None:
    """Leaves one cell for each field. One that was edited wins over those that were not."""
    chosen: dict[str, tuple[Entry, Cell]] = {}
    for entry in group:
        for cell in entry.details:
            first, said = chosen.setdefault(cell.field, (entry, cell))
            if said.is_untouched and not cell.is_untouched:
                chosen[cell.field] = entry, cell
            elif not cell.is_untouched and cell.value != said.value:
                message = (
                    f"Rows {first.row} and {entry.row} disagree about the `{cell.field}` of "
                    f"{shown(entry.sku)}: {shown(str(said.value or ''))} and "
                    f"{shown(str(cell.value or ''))}. Keep one."
                )
                _dispute(first, entry, message)
        entry.details = ()
    for entry, cell in chosen.values():
        entry.details = (*entry.details, cell)


def _dispute(first: Entry, second: Entry, message: str) -> None:
    if not first.set_aside:
        first.put_aside("disputed", message)
    second.put_aside("error", message)


def _pair(one: list[Entry], other: list[Entry]) -> None:
    """Rows of an export are left alone: the store that it came from told them apart."""
    for group, twin in (one, other[0].sku), (other, one[0].sku):
        for entry in group:
            if entry.expected is None:
                entry.twin = twin


def _said(entry: Entry) -> str:
    return f"{entry.quantity}" + ("" if entry.expected is None else f" (was {entry.expected})")
