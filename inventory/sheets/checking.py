"""Checks every row of a table, and gathers the levels that it sets."""

import re
from collections.abc import Sequence

from inventory.contract import limits
from inventory.sheets.cells import BadCell, BadFile, name_in, shown
from inventory.sheets.columns import columns_of
from inventory.sheets.places import Places
from inventory.sheets.plan import Findings, Level, Setting
from inventory.sheets.quantities import Quantities, Unsettled, is_blank
from inventory.sheets.tables import Table, too_many_rows

_is_total = re.compile(r"(?:grand |sub-?)?totals?:?|sum:?", re.IGNORECASE).fullmatch
_has_digit = re.compile(r"\d").search
_status = re.compile(
    r"\s*(?:(?P<out>0(?:[.,]0+)?|false|no|out of stock)|1(?:[.,]0+)?|true|yes|in stock|)\s*",
    re.IGNORECASE,
).fullmatch

Cells = tuple[int, str, str, str, str, str]
"""One level as written: its row, SKU, location, quantity, expected quantity and status."""


class Check:
    def __init__(self, table: Table, setting: Setting) -> None:
        self._table, self._setting = table, setting
        self._columns = columns_of(table.header[1], table.header[0])
        self._places = Places(setting)
        self._quantities = Quantities()
        self._findings = Findings()
        self._levels: dict[tuple[str, str], Level] = {}
        self._disputed: set[tuple[str, str]] = set()
        self._unsettled: list[Cells] = []
        self._location_above: str | None = None

    def run(self) -> tuple[Findings, list[Level]]:
        """The levels come in order of SKU, so that a SKU's record is written about once."""
        self._check_header()
        findings, headings = self._findings, self._columns.headings
        for number, cells in self._table.rows:
            if cells != headings and "".join(cells).strip():
                findings.rows += 1
                self._read_row(number, cells)
                self._check_size()
        self._quantities.file_is_read = True
        for written in self._unsettled:
            self._read_level(written)
        levels = [self._levels[key] for key in sorted(self._levels) if key not in self._disputed]
        used = {level.location for level in levels}
        findings.new_locations = [code for code in self._places.new if code in used]
        findings.levels = len(levels)
        return findings, levels

    def _check_header(self) -> None:
        columns, (row, headings) = self._columns, self._table.header
        if not columns.is_shopifys:
            # Any other file's columns could be prices or weights, and must not become locations.
            others = [at for at in columns.by_location if not self._places.knows(headings[at])]
            columns.by_location = [at for at in columns.by_location if at not in others]
            for at in others:
                message = f"The column {shown(headings[at])} is no location, and was not read."
                self._findings.warnings.add(row, message)
        if columns.quantity is None and not columns.by_location:
            named = ", ".join(shown(heading.strip()) for heading in headings[:20] if heading)
            raise BadFile(f"There is no quantity column among {named}. Name it `on_hand`.", row)
        if columns.counts_available:
            message = "What is available was read as on hand, which includes reserved units."
            self._findings.warnings.add(row, message)

    def _check_size(self) -> None:
        if self._findings.rows > limits.FILE_ROWS:
            raise too_many_rows()
        if len(self._levels) + len(self._unsettled) > limits.FILE_LEVELS:
            raise BadFile(
                f"The file sets over {limits.FILE_LEVELS:,} levels. Split it.", too_large=True
            )

    def _read_row(self, row: int, cells: Sequence[str]) -> None:
        columns, width = self._columns, len(self._columns.headings)

        def cell(at: int | None) -> str:
            return cells[at] if at is not None and at < len(cells) else ""

        sku, location = cell(columns.sku), cell(columns.location)
        if len(cells) > width and self._table.is_delimited and "".join(cells[width:]).strip():
            message = f"It has {len(cells)} cells, and the header {width}. "
            self._findings.errors.add(row, message + "Put quotes around a value with a separator.")
        elif not sku.strip():
            self._findings.skipped.add(row, "The SKU is blank.")
        elif _is_total(sku.strip()) and not location.strip():
            self._findings.skipped.add(row, f"{shown(sku)} was taken for a sum, not a SKU.")
        elif columns.quantity is None:
            self._read_wide_row(row, sku, [(at, cell(at)) for at in columns.by_location])
        else:
            quantity, expected = cell(columns.quantity), cell(columns.expected)
            if columns.blank_is_untouched and not quantity.strip():
                quantity = expected
            self._read_level((row, sku, location, quantity, expected, cell(columns.status)))

    def _read_wide_row(self, row: int, sku: str, cells: list[tuple[int, str]]) -> None:
        headings = self._columns.headings
        # Words under a heading that is no location are somebody's notes.
        counts = [
            (headings[at], cell)
            for at, cell in cells
            if _has_digit(cell) or self._places.knows(headings[at])
        ]
        for location, quantity in counts or [("", "")]:
            self._read_level((row, sku, location, quantity, "", ""))

    def _read_level(self, written: Cells) -> None:
        row, sku, location, quantity, _, _ = written
        if is_blank(quantity):
            where = f" at {shown(location.strip())}" if location.strip() else ""
            what = shown(quantity.strip()) if quantity.strip() else "blank"
            self._findings.skipped.add(row, f"The quantity of {shown(sku)}{where} is {what}.")
            return
        try:
            self._keep(self._level(*written))
        except Unsettled:
            self._unsettled.append(written)
        except BadCell as error:
            self._findings.errors.add(row, str(error))

    def _level(
        self, row: int, sku: str, location: str, quantity: str, expected: str, status: str
    ) -> Level:
        sku, on_hand = name_in(sku, "SKU"), self._quantities.read(quantity)
        exported = None if is_blank(expected) else max(0, self._quantities.read(expected))
        if not (flag := _status(status)):
            raise BadCell(f"The status {shown(status)} is neither 1 nor 0.")
        code = self._location(row, location)
        if on_hand < 0 or flag["out"]:
            why = "has the status 0, out of stock" if flag["out"] else "is negative"
            message = f"The quantity {on_hand} of {shown(sku)} {why}, and was read as zero."
            self._findings.warnings.add(row, message)
            on_hand = 0
        return Level(sku, code, row, on_hand, exported)

    def _location(self, row: int, cell: str) -> str:
        if cell.strip():
            self._location_above = self._places.code(cell)
            return self._location_above
        code = self._places.code(self._setting.default_location)
        if self._location_above not in (None, code):  # A blank could have meant "as above".
            self._findings.warnings.add(
                row, f"The location is blank, and was read as {shown(code)}."
            )
        return code

    def _keep(self, level: Level) -> None:
        key = level.sku, level.location
        first = self._levels.setdefault(key, level)
        if (first.on_hand, first.expected) != (level.on_hand, level.expected):
            self._disputed.add(key)
            raise BadCell(
                f"Rows {first.row} and {level.row} disagree about {shown(level.sku)} at "
                f"{shown(level.location)}: {_said(first)} and {_said(level)}. Keep one."
            )


def _said(level: Level) -> str:
    return f"{level.on_hand}" + ("" if level.expected is None else f" (was {level.expected})")
