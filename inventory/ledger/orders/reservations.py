"""Reading reservations."""

from collections.abc import Iterator
from typing import get_args

import msgspec
from sqlalchemy import ColumnElement, bindparam, case, func, literal, select, union_all

from inventory.contract import limits
from inventory.contract.answers import Page, Reservation
from inventory.contract.fields import State
from inventory.contract.records import OrderRecord
from inventory.contract.requests import FindReservations
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.paging import page_of, paged
from inventory.ledger.database.statement import Statement
from inventory.ledger.database.tables import reservations, stores

_ONE = Statement(
    select(reservations.c.record).where(
        reservations.c.store_id == bindparam("store"), reservations.c.order_id == bindparam("order")
    )
)
_NEARBY_ORDERS = 10_000
_order = msgspec.json.Decoder(OrderRecord)


def in_state(state: State) -> ColumnElement[bool]:
    """Spelled out, so that a prepared statement can use the partial indexes."""
    return reservations.c.state == literal(state, literal_execute=True)


async def get(ledger: Ledger, store_id: int, order_id: str) -> OrderRecord | None:
    rows = await ledger.fetch(_ONE, store=store_id, order=order_id)
    return _order.decode(rows[0].record) if rows else None


async def find(ledger: Ledger, store_id: int, wanted: FindReservations) -> Page[Reservation]:
    """In the order of creation."""
    if wanted.newest_first and (wanted.sku or wanted.location):
        # The index gives all of a best seller's orders, where the newest few will do.
        newest = select(stores.c.last_order).where(stores.c.id == store_id).scalar_subquery()
        nearby = reservations.c.number > (wanted.place or newest) - _NEARBY_ORDERS
        if (page := await _find(ledger, store_id, wanted, nearby)).next:
            return page
    return await _find(ledger, store_id, wanted)


async def _find(
    ledger: Ledger, store_id: int, wanted: FindReservations, *also: ColumnElement[bool]
) -> Page[Reservation]:
    """Each state is read by its own index range, and then merged."""
    matching = select(reservations.c.number, reservations.c.record).where(
        reservations.c.store_id == store_id, *_filters(wanted), *also
    )
    by_state = [
        page_of(matching.where(in_state(state)), reservations.c.number, wanted)
        for state in ([wanted.state] if wanted.state else get_args(State))
    ]
    merged = union_all(*by_state).subquery()
    size = func.octet_length(merged.c.record)
    place = merged.c.number.desc() if wanted.newest_first else merged.c.number
    earlier = func.sum(size).over(order_by=place, rows=(None, 0)) - size
    record = case((earlier < limits.PAGE_BYTES, merged.c.record))
    rows = await ledger.query(page_of(select(merged.c.number, record), merged.c.number, wanted))
    # A page of very large orders ends early.
    limit = min(wanted.limit, sum(row[1] is not None for row in rows))
    return paged(rows, limit, lambda row: _order.decode(row[1]).answer())


def _filters(wanted: FindReservations) -> Iterator[ColumnElement[bool]]:
    if wanted.customer_id:
        yield reservations.c.customer_id == wanted.customer_id
    named = (reservations.c.skus, wanted.sku), (reservations.c.locations, wanted.location)
    for names, name in named:
        if name:
            yield names.contains([name])
            # Said twice, or the planner expects a rare name to turn up soon, and walks all history.
            yield names.any_() == name
    if wanted.location:  # Only these hold units.
        yield in_state("held") | in_state("confirmed")
