"""What the check of a file is given, and what it hands on."""

from collections.abc import Sequence

from msgspec import Struct

from inventory.contract.imports import ColumnUse, ImportOptions, RowNote
from inventory.contract.plans import Cell, SetAside, Stamp

Held = tuple[str, str, int]
"""A level of the store: its SKU, its location and what is on hand."""


class Setting(Struct):
    """All that a check depends on besides the file."""

    options: ImportOptions
    locations: dict[str, str | None]
    """The store's codes, and their names."""


class Entry(Struct, array_like=True, omit_defaults=True, gc=False):
    """What a row says of one level. A SKU or location that could not be read is empty."""

    row: int | None
    """None for a level that a whole snapshot omits."""
    sku: str
    location: str = ""
    quantity: int = 0
    expected: int | None = None
    """What the file says was on hand when it was exported."""
    is_unplaced: bool = False
    """Neither the row nor the request named its location."""
    stamp: Stamp | None = None
    details: Sequence[Cell] = ()
    set_aside: SetAside | None = None
    message: str = ""
    """Why it is set aside, or else a warning."""
    twin: str = ""
    """Another SKU of the file that looks the same."""

    @property
    def is_untouched(self) -> bool:
        return self.quantity == self.expected

    @property
    def may_lack_zeros(self) -> bool:
        """An export that has been through a spreadsheet may have lost its SKUs' leading zeros."""
        return self.expected is not None and self.sku.isdecimal()

    def put_aside(self, how: SetAside, message: str) -> None:
        self.set_aside, self.message = how, message


class Findings(Struct):
    """About the file as a whole."""

    rows: int = 0
    entries: int = 0
    columns: list[ColumnUse] = []
    new_locations: list[str] = []
    warnings: list[RowNote] = []
    may_be_available: bool = False
    """Its quantities may leave out what is sold and has yet to ship."""
    fault: RowNote | None = None
    """An error that cannot be skipped."""
    is_too_large: bool = False
