"""Reading reservations."""

import msgspec
from sqlalchemy import Text, cast, func, literal_column, select

from inventory.contract import limits
from inventory.contract.records import OrderRecord
from inventory.ledger.connection import Ledger
from inventory.ledger.tables import functions, milliseconds, reservations

# The state is spelled out, so that a prepared statement can use the partial index.
_IS_DUE = (
    reservations.c.state == literal_column("'held'"),
    reservations.c.expires_at <= select(functions.clock()).scalar_subquery(),
)
_STORES_WITH_DUE = select(reservations.c.store_id).where(*_IS_DUE).distinct()


class Due(msgspec.Struct):
    order_id: str
    late_ms: int


async def get(ledger: Ledger, store_id: int, order_id: str) -> OrderRecord | None:
    rows = await ledger.query(
        select(cast(reservations.c.record, Text)).where(
            reservations.c.store_id == store_id, reservations.c.order_id == order_id
        )
    )
    return msgspec.json.decode(rows[0][0], type=OrderRecord) if rows else None


async def stores_with_due(ledger: Ledger) -> list[int]:
    return [store_id for (store_id,) in await ledger.query(_STORES_WITH_DUE)]


async def due(ledger: Ledger, store_id: int) -> list[Due]:
    """The holds furthest past their deadline, as many as one batch should take."""
    rows = await ledger.query(
        select(
            reservations.c.order_id,
            milliseconds(functions.clock()) - milliseconds(reservations.c.expires_at),
            func.pg_column_size(reservations.c.record),
        )
        .where(reservations.c.store_id == store_id, *_IS_DUE)
        .order_by(reservations.c.expires_at)
        .limit(limits.BATCH_ORDERS)
    )
    holds, room = [], limits.SWEEP_BYTES
    for order_id, late_ms, size in rows:
        holds.append(Due(order_id, late_ms))
        room -= size
        if room <= 0:
            break
    return holds
