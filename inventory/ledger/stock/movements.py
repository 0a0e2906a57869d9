"""Reading movements: who changed a count, when, and why."""

from sqlalchemy import func, select, true

from inventory.contract.answers import Movement, Page
from inventory.contract.fields import optional_timestamp, timestamp
from inventory.contract.requests import FindMovements
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.paging import AnyRow, AnySelect, page_of, paged
from inventory.ledger.database.tables import milliseconds, movements, reservations

_WITHOUT_ORDER = ("restock", "adjust", "count", "transfer")

_MOVEMENTS = select(
    movements.c.id,
    movements.c.sku,
    milliseconds(movements.c.at).label("at"),
    movements.c.kind,
    movements.c.location,
    movements.c.on_hand_delta,
    movements.c.reserved_delta,
    movements.c.order_id,
    movements.c.reason,
    movements.c.actor,
    movements.c.operation_id,
    movements.c.reported,
    milliseconds(movements.c.happened_at).label("happened_at"),
)


async def find(
    ledger: Ledger, store_id: int, sku: str | None, wanted: FindMovements
) -> Page[Movement]:
    query = _MOVEMENTS.where(movements.c.store_id == store_id)
    if sku is not None:
        query = query.where(movements.c.sku == sku)
    if wanted.kind:
        query = query.where(movements.c.kind == wanted.kind)
    if wanted.kind in _WITHOUT_ORDER:  # These have an index that passes over the sales.
        query = query.where(movements.c.order_id.is_(None))
    if wanted.order_id:
        query = _of_order(query, store_id, wanted)
    else:
        query = page_of(query, movements.c.id, wanted)
    return paged(await ledger.query(query), wanted.limit, _movement)


def _of_order(query: AnySelect, store_id: int, wanted: FindMovements) -> AnySelect:
    """Reads only the id ranges of the journal entries that changed the order."""
    order = select(reservations.c.movement_ids).where(
        reservations.c.store_id == store_id, reservations.c.order_id == wanted.order_id
    )
    # Unnested straight from the table, the planner prefers a parallel scan to the primary key.
    spans = select(func.unnest(order.scalar_subquery()).label("ids")).subquery()
    within = query.where(
        movements.c.id >= func.lower(spans.c.ids),
        movements.c.id < func.upper(spans.c.ids),
        movements.c.order_id == wanted.order_id,
    )
    found = page_of(within, movements.c.id, wanted).correlate(spans).lateral()
    return page_of(select(found).select_from(spans.join(found, true())), found.c.id, wanted)


def _movement(row: AnyRow) -> Movement:
    fields = row._asdict()
    reported, happened_at = fields.pop("reported"), optional_timestamp(row.happened_at)
    fields.update(id=str(row.id), at=timestamp(row.at), happened_at=happened_at)
    return Movement(
        **fields,
        shipped_at=happened_at if row.kind == "fulfil" else None,
        already_counted=reported - row.on_hand_delta if reported and row.kind != "count" else 0,
    )
