"""The fields that refusals add to their problem documents."""

from collections.abc import Sequence

from msgspec import UNSET, UnsetType

from inventory.contract.answers import Answer, Problem
from inventory.contract.imports import ColumnUse, RowNote


class Shortage(Answer):
    sku: str
    requested: int
    available: int
    location: str | UnsetType = UNSET


class RefusedLine(Answer):
    """`below_fulfilled` gives `fulfilled`. The other codes give `remaining`."""

    sku: str
    requested: int
    remaining: int | UnsetType = UNSET
    fulfilled: int | UnsetType = UNSET


class OverLimit(Answer):
    sku: str
    requested: int
    remaining: int
    limit: int


class Conflict(Answer):
    sku: str
    location: str
    on_hand: int


class ProblemDetails(Problem, omit_defaults=True):
    """An RFC 9457 problem document. Which of the optional fields it has depends on `code`.

    `invalid_file` also has the other fields of an import's report.
    """

    field: str | None = None
    id: str | None = None
    state: str | None = None
    version: int | None = None
    oldest: str | None = None
    limit: int | None = None
    retry_after: int | None = None
    attempts_left: int | None = None
    skus: Sequence[str] = ()
    stale: Sequence[str] = ()
    locations: Sequence[str] = ()
    shortages: Sequence[Shortage] = ()
    limits: Sequence[OverLimit] = ()
    conflicts: Sequence[Conflict] = ()
    lines: Sequence[RefusedLine] = ()
    errors: Sequence[RowNote] = ()
    columns: Sequence[ColumnUse] = ()
    error_count: int | None = None
