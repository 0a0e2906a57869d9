"""An import's plan, and what came of it. These are stored for good: add fields only at the end."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct

from inventory.contract import limits
from inventory.contract.imports import ColumnUse, Detail, RowNote

SetAside = Literal["skipped", "error", "disputed", "repeat", "done"]
"""`disputed` is the first of two rows that disagree, of which the second is the error. `done` was
applied before the import had a plan."""


class Stamp(Struct, array_like=True, frozen=True, order=True, gc=False):
    """A moment in a store's history. No movement up to `last_movement` is as late as `at_ms`."""

    at_ms: Annotated[int, Meta(ge=0)]
    last_movement: Annotated[int, Meta(ge=0, le=limits.LEVEL)]


class Cell(Struct, omit_defaults=True, gc=False):
    """A SKU's name or threshold, as a row gives it."""

    field: Detail
    value: str | int | None = None
    is_exported: bool = False
    """It is then set only over the `exported` value."""
    exported: str | int | None = None

    @property
    def is_untouched(self) -> bool:
        return self.is_exported and self.value == self.exported


class Step(Struct, array_like=True, omit_defaults=True, gc=False):
    """What to do about one level of one row. lua/lib/stock/importing.lua describes a line."""

    row: int | None
    sku: str
    location: str
    units: int | None = None
    expected_on_hand: int | None = None
    as_of_ms: int | None = None
    details: Sequence[Cell] = ()
    has_unshipped: bool = False
    set_aside: SetAside | None = None
    message: str = ""
    """Why it is set aside, or else a warning."""

    @property
    def is_line(self) -> bool:
        return self.units is not None or bool(self.details)


class Outline(Struct):
    """What a plan says of the file as a whole."""

    rows: int
    steps: int
    columns: list[ColumnUse]
    new_locations: list[str]
    warnings: list[RowNote]
    changed_before: int = 0
    """Levels that the import changed before it had a plan."""


class Remark(Struct, gc=False):
    line: int
    """The first is 1."""
    what: Literal["new", "kit", "conflict", "newer_count", "counted", "edited", "stale"]
    field: Detail | None = None


class ChunkResult(Struct, gc=False):
    """What was on hand at each line's level, and what is."""

    before: list[int]
    after: list[int]
    remarks: list[Remark] = []
