"""What an import takes and gives."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta, field

from inventory.contract.answers import Answer
from inventory.contract.fields import Id, Timestamp
from inventory.contract.requests import Paging, Request

CSV = "text/csv"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

if TYPE_CHECKING:
    AsOf = datetime | Literal["export"]
else:  # msgspec takes no union of two kinds of text, so the import reads the time itself.
    AsOf = Annotated[
        str, Meta(extra_json_schema={"anyOf": [{"format": "date-time"}, {"const": "export"}]})
    ]

QuantityIs = Literal["on_hand", "available", "received"]
Detail = Literal["name", "low_stock_threshold"]
Use = Literal[
    "sku",
    "location",
    "quantity",
    "status",
    "tracker",
    "name",
    "low_stock_threshold",
    "expected_on_hand",
    "expected_name",
    "expected_low_stock_threshold",
    "exported_at",
    "last_movement",
]


class ImportOptions(Request):
    """`location` is for rows that name none. A dry run neither checks its id nor uses it up.

    `as_of` is when the stock was counted, or `export`. The three `_column` options take a heading.
    """

    id: Id
    dry_run: bool = False
    as_of: AsOf | None = None
    create_locations: bool = False
    skip_errors: bool = False
    location: Id | None = None
    sku_column: Id | None = None
    quantity_column: Id | None = None
    location_column: Id | None = None
    quantity_is: QuantityIs | None = None
    missing: Literal["zero"] | None = None
    encoding: Id | None = None


class FindImports(Paging):
    newest_first: bool = False


class ColumnUse(Answer):
    """`use` is null for a column that is not read."""

    heading: str
    use: Use | None


class RowNote(Answer):
    """`row` is the number that a spreadsheet shows, or null for a level that the file omits."""

    row: int | None
    message: str
    sku: str | None = None


class LevelChange(Answer):
    """`before` is null for a SKU that is new, and `row` for a level that the file omits."""

    row: int | None
    sku: str
    location: str
    before: int | None
    after: int


class DetailChange(Answer):
    row: int | None
    sku: str
    field: Detail
    after: str | int | None


class ImportReport(Answer):
    """`changed` counts levels, and `details_changed` names and thresholds.

    Only a dry run lists them, in `changes` and `detail_changes`. `conflict_count` is how many of
    the skipped rows had been overtaken by a change in the store. `warnings` are rows that were read
    as something other than they say, such as zero for -3. A list stops at 10,000 entries; its count
    does not.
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
    columns: list[ColumnUse] = field(default_factory=list)
    conflict_count: int = 0
    details_changed: int = 0
    detail_changes: list[DetailChange] = field(default_factory=list)


class ImportProgress(Answer):
    """An import is known once its file has passed the check. `report` is null until it finishes.

    One that was cut off stays `applying` until it is sent again.
    """

    id: str
    state: Literal["applying", "finished"]
    done_rows: int
    total_rows: int
    report: ImportReport | None


class ImportSummary(Answer):
    """The last three are its report's, and null until it finishes."""

    id: str
    state: Literal["applying", "finished"]
    done_rows: int
    total_rows: int
    started_at: Timestamp | None
    actor: str | None
    changed: int | None
    skipped_count: int | None
    error_count: int | None
