"""Checks every row of a table, and gathers what each says."""

import re
from collections.abc import Sequence

from inventory.contract import limits
from inventory.contract.fields import DEFAULT_LOCATION
from inventory.contract.imports import Use
from inventory.sheets.cells import BadCell, BadFile, check_decoded, name_in, shown
from inventory.sheets.entries import Entry, Findings, Setting
from inventory.sheets.reading import own_layout
from inventory.sheets.reading.columns import Columns, Source
from inventory.sheets.reading.gathering import Gathering
from inventory.sheets.reading.headings import divides_a_level
from inventory.sheets.reading.places import Places
from inventory.sheets.reading.quantities import Quantities, Unsettled, is_blank
from inventory.sheets.reading.rows import Broken, Table, too_many_rows
from inventory.sheets.reading.unread import Unread

_is_total = re.compile(r"(?:grand |sub-?)?totals?:?|sum:?", re.IGNORECASE).fullmatch
_has_digit = re.compile(r"\d").search
_status = re.compile(
    r"\s*(?:(?P<out>0(?:[.,]0+)?|false|no|out of stock)|1(?:[.,]0+)?|true|yes|in stock|)\s*",
    re.IGNORECASE,
).fullmatch

Written = dict[Use, str]
"""A row's cells, by their use."""


class Check:
    """`findings` holds what is known so far, even when the file turns out to be unreadable."""

    def __init__(self, table: Table, setting: Setting, findings: Findings) -> None:
        self._table, self._options, self._findings = table, setting.options, findings
        self._columns = Columns(table.header[1], table.header[0], setting.options)
        self._places = Places(setting)
        try:
            self._columns.choose(self._places)
        finally:
            findings.columns = self._columns.report()
        findings.warnings = self._columns.warnings
        findings.may_be_available = self._columns.may_be_available
        self._quantities = Quantities(point="." if self._columns.is_ours else None)
        self._dividing = self._columns.unread(divides_a_level)
        self._gathering = Gathering(
            [self._columns.named(at) for at in self._dividing],
            sums=setting.options.quantity_is == "received",
        )
        self._unread = Unread(self._columns, self._places) if self._may_be_misplaced() else None
        self._has_own_columns = not own_layout.USES.isdisjoint(self._columns.at)
        self._unsettled: list[tuple[Entry, Written, str]] = []
        self._above: str | None = None
        self._below_another: list[tuple[Entry, str]] = []
        self._blank_may_be_ditto = True

    def run(self) -> list[Entry]:
        findings, headings = self._findings, self._columns.headings
        for number, cells in self._table.rows:
            if cells != headings and ("".join(cells).strip() or isinstance(cells, Broken)):
                findings.rows += 1
                self._read_row(number, cells)
                self._check_size()
        if self._unread:
            self._unread.check()
            if any(each.is_unplaced and not each.set_aside for each in self._gathering.entries):
                self._unread.check_titles(self._table.titles)
        self._quantities.file_is_read = True
        for entry, written, quantity in self._unsettled:
            self._read_figures(entry, written, quantity)
        for entry, above in self._below_another if self._blank_may_be_ditto else ():
            if not entry.set_aside:
                message = (
                    f"{shown(entry.sku)}: The location is blank, and could be {shown(above)}, as "
                    f"above, or {shown(entry.location)}. Fill it in, or give `location`."
                )
                entry.put_aside("error", message)
        entries = self._gathering.reconciled()
        used = {entry.location for entry in entries if not entry.set_aside}
        findings.new_locations = [code for code in self._places.new if code in used]
        return entries

    def _may_be_misplaced(self) -> bool:
        options, columns = self._options, self._columns
        if options.location_column or columns.sources[0].location:
            return False
        return "location" in columns.at or not options.location

    def _check_size(self) -> None:
        if self._findings.rows > limits.FILE_ROWS:
            raise too_many_rows()
        if len(self._gathering.entries) > limits.FILE_ENTRIES:
            message = f"The file has over {limits.FILE_ENTRIES:,} cells for quantities. Split it."
            raise BadFile(message, too_large=True)

    def _read_row(self, row: int, cells: Sequence[str]) -> None:
        columns, given = self._columns, cells
        if len(cells) < len(columns.headings):
            cells = [*cells, *[""] * (len(columns.headings) - len(cells))]
        written = {use: cells[at] for use, at in columns.at.items()}
        if not "".join(written.values()).isascii():
            for text in written.values():
                check_decoded(text, row)
        entry = self._entry_for(row, given, written)
        if entry.set_aside:
            self._gathering.entries.append(entry)
            return
        if self._dividing:
            self._gathering.parts[row] = tuple(cells[at].strip() for at in self._dividing)
        filled: list[tuple[Source, str]] = []
        for source in columns.sources:
            quantity = cells[source.column]
            if source.otherwise is not None and not quantity.strip():
                quantity = cells[source.otherwise]
            check_decoded(quantity, row)
            # Words under a heading that is no location are somebody's notes.
            if not source.may_be_notes or _has_digit(quantity):
                filled.append((source, quantity))
        for source, quantity in filled or [(Source(0), "")]:
            level = Entry(row, entry.sku)
            self._read_level(level, written, source.location, quantity)
            if self._unread and level.location:
                self._unread.watch(cells, level.location)

    def _entry_for(self, row: int, cells: Sequence[str], written: Written) -> Entry:
        """With the row's SKU, and set aside if nothing else in the row matters."""
        entry, sku, width = Entry(row, ""), written["sku"].strip(), len(self._columns.headings)
        fault = cells.why if isinstance(cells, Broken) else ""
        if len(cells) > width and self._table.is_delimited and "".join(cells[width:]).strip():
            fault = fault or (
                f"It has {len(cells)} cells, and the header {width}. "
                "Put quotes around a value with a separator."
            )
        try:
            entry.sku = name_in(written["sku"], "SKU") if sku else ""
        except BadCell as error:
            fault = fault or str(error)
        if fault:
            hides_skus = not entry.sku or (isinstance(cells, Broken) and cells.lines > 1)
            if hides_skus and self._options.missing:
                why = " With `missing=zero` it cannot be skipped: its stock would become zero."
                raise BadFile(fault + why, row)
            entry.put_aside("error", f"{shown(entry.sku)}: {fault}" if entry.sku else fault)
        elif not sku:
            entry.put_aside("skipped", "The SKU is blank.")
        elif _is_total(sku) and not written.get("location", "").strip():
            entry.put_aside("skipped", f"{shown(sku)} was taken for a sum, not a SKU.")
        elif not written.get("tracker", "shopify").strip():
            entry.put_aside("skipped", f"{shown(sku)} has no tracker, so its stock is not counted.")
        return entry

    def _read_level(self, entry: Entry, written: Written, heading: str, quantity: str) -> None:
        self._gathering.entries.append(entry)
        location = heading or written.get("location", "")
        try:
            self._place(entry, location)
        except BadCell as error:
            entry.put_aside("error", f"{shown(entry.sku)}: {error}")
        if is_blank(quantity):
            where = f" at {shown(location.strip())}" if location.strip() else ""
            what = shown(quantity.strip()) if quantity.strip() else "blank"
            entry.put_aside("skipped", f"The quantity of {shown(entry.sku)}{where} is {what}.")
        elif not entry.set_aside:
            self._read_figures(entry, written, quantity)

    def _place(self, entry: Entry, cell: str) -> None:
        if cell.strip():
            entry.location = self._places.code(cell)
            if entry.location == self._above:  # Whoever repeats it leaves no blank for "as above".
                self._blank_may_be_ditto = False
            self._above = entry.location
            return
        entry.location = self._places.code(self._options.location or DEFAULT_LOCATION)
        entry.is_unplaced = not self._options.location
        if not self._above:
            self._blank_may_be_ditto = False
        elif entry.is_unplaced and self._above != entry.location:
            self._below_another.append((entry, self._above))

    def _read_figures(self, entry: Entry, written: Written, quantity: str) -> None:
        try:
            entry.quantity = self._quantities.read(quantity)
            if self._has_own_columns:
                own_layout.read(entry, written, self._quantities, self._options)
            self._stop_at_zero(entry, written.get("status", ""))
        except Unsettled:
            self._unsettled.append((entry, written, quantity))
        except BadCell as error:
            entry.put_aside("error", f"{shown(entry.sku)}: {error}")

    def _stop_at_zero(self, entry: Entry, status: str) -> None:
        quantity, means = entry.quantity, self._options.quantity_is
        if not (flag := _status(status)):
            raise BadCell(f"The status {shown(status)} is neither 1 nor 0.")
        if quantity < 0 and means == "received":
            raise BadCell(f"{quantity} cannot have been received. Adjust the level instead.")
        if flag["out"] or (quantity < 0 and means != "available"):
            why = "has the status 0, out of stock" if flag["out"] else "is negative"
            entry.message = (
                f"The quantity {quantity} of {shown(entry.sku)} {why}, and was read as zero."
            )
            entry.quantity = 0
