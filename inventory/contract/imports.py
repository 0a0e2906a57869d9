"""What an import takes and gives."""

from typing import Literal

from inventory.contract.answers import Answer
from inventory.contract.fields import DEFAULT_LOCATION, Id, Moment
from inventory.contract.requests import Request

CSV = "text/csv"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


class ImportOptions(Request):
    """`location` is for rows that name none. A dry run neither checks its id nor uses it up."""

    id: Id
    dry_run: bool = False
    as_of: Moment | None = None
    create_locations: bool = False
    skip_errors: bool = False
    location: Id = DEFAULT_LOCATION


class RowNote(Answer):
    """`row` is the number that a spreadsheet shows."""

    row: int
    message: str


class LevelChange(Answer):
    """`before` is null for a SKU that is new."""

    row: int
    sku: str
    location: str
    before: int | None
    after: int


class ImportReport(Answer):
    """`changed` counts levels, and only a dry run lists them, in `changes`.

    `warnings` are rows that were read as something other than they say, such as zero for -3.
    A list stops at 10,000 entries; its count does not.
    """

    id: str
    dry_run: bool
    rows: int
    changed: int
    skipped: list[RowNote]
    errors: list[RowNote]
    warnings: list[RowNote]
    skipped_count: int
    error_count: int
    warning_count: int
    new_locations: list[str]
    changes: list[LevelChange]


class ImportProgress(Answer):
    """An import is known once its file has passed the check. `report` is null until it finishes.

    One that was cut off stays `applying` until it is sent again.
    """

    id: str
    state: Literal["applying", "finished"]
    done_rows: int
    total_rows: int
    report: ImportReport | None
