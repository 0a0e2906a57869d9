"""What the check of a file hands on to be applied."""

from msgspec import Struct, field

from inventory.contract import limits
from inventory.contract.imports import RowNote


class Level(Struct, array_like=True, gc=False):
    sku: str
    location: str
    row: int
    on_hand: int
    expected: int | None
    """What the file says was on hand when it was exported."""

    @property
    def is_untouched(self) -> bool:
        return self.on_hand == self.expected


class Notes(Struct):
    listed: list[RowNote] = []
    count: int = 0

    def add(self, row: int, message: str) -> None:
        self.count += 1
        if len(self.listed) < limits.REPORT_ENTRIES:
            self.listed.append(RowNote(row, message))

    def in_order(self) -> list[RowNote]:
        return sorted(self.listed, key=lambda note: note.row)


class Setting(Struct):
    """All that a check depends on besides the file, so that it comes out the same on a resume."""

    locations: list[str]
    default_location: str
    create_locations: bool


class Findings(Struct):
    rows: int = 0
    levels: int = 0
    new_locations: list[str] = []
    skipped: Notes = field(default_factory=Notes)
    errors: Notes = field(default_factory=Notes)
    warnings: Notes = field(default_factory=Notes)
    is_unreadable: bool = False
    """Its one error is about the whole file, and cannot be skipped."""
    is_too_large: bool = False
