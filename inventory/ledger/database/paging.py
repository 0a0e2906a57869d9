"""Pages by cursor. A row's first column is its place in the list."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Row, Select, literal

from inventory.contract.answers import Page
from inventory.contract.imports import FindImports
from inventory.contract.requests import FindMovements, FindReservations

T = TypeVar("T")
AnySelect = Select[*tuple[Any, ...]]
AnyRow = Row[*tuple[Any, ...]]


def page_of(
    query: AnySelect,
    place: ColumnElement[int],
    wanted: FindMovements | FindReservations | FindImports,
) -> AnySelect:
    """Asks for one row more than the page, to learn whether another page follows."""
    if wanted.place:
        query = query.where(place < wanted.place if wanted.newest_first else place > wanted.place)
    # Spelled out: a cached plan takes an unknown limit for a tenth of the rows, and walks them all.
    rows = literal(wanted.limit + 1, literal_execute=True)
    return query.order_by(place.desc() if wanted.newest_first else place).limit(rows)


def paged(rows: Sequence[AnyRow], limit: int, item: Callable[[AnyRow], T]) -> Page[T]:
    cursor = str(rows[limit - 1][0]) if len(rows) > limit else None
    return Page([item(row) for row in rows[:limit]], cursor)
