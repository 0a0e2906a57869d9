"""The holds that are due, or soon will be."""

from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import bindparam, func, literal_column, select

from inventory.contract import limits
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.statement import Statement
from inventory.ledger.database.tables import functions, milliseconds, reservations
from inventory.ledger.orders.reservations import in_state

LOOK_AHEAD_SECONDS = 0.5
"""Under the shortest ttl, so that no hold is both made and due between two looks."""

# By the earliest deadline: asked whether any exists, the planner would scan for one.
_EARLIEST = (
    select(reservations.c.expires_at).where(in_state("held")).order_by(reservations.c.expires_at)
)
_HORIZON = functions.clock().op("+")(timedelta(seconds=LOOK_AHEAD_SECONDS))
_ANY_NEAR = Statement(select(_EARLIEST.limit(literal_column("1")).scalar_subquery() <= _HORIZON))

_IS_DUE = (
    in_state("held"),
    # With both ends unknown the planner expects few rows. With one, a third of all holds.
    reservations.c.expires_at > select(func.to_timestamp(0)).scalar_subquery(),
    reservations.c.expires_at <= select(functions.clock()).scalar_subquery(),
)
_STORES_WITH_DUE = Statement(select(reservations.c.store_id).where(*_IS_DUE).distinct())
_DUE = Statement(
    select(
        reservations.c.order_id,
        milliseconds(functions.clock()) - milliseconds(reservations.c.expires_at),
        func.octet_length(reservations.c.record),
    )
    .where(reservations.c.store_id == bindparam("store"), *_IS_DUE)
    .order_by(reservations.c.expires_at)
    .limit(literal_column(str(limits.SWEEP_HOLDS)))
)


class Due(NamedTuple):
    order_id: str
    late_ms: int
    size: int


async def any_near(ledger: Ledger) -> bool:
    """Whether a hold of any store is due, or will be within the look-ahead."""
    [(near,)] = await ledger.fetch(_ANY_NEAR)
    return bool(near)


async def stores_with_due(ledger: Ledger) -> list[int]:
    return [store_id for (store_id,) in await ledger.fetch(_STORES_WITH_DUE)]


async def due(ledger: Ledger, store_id: int) -> list[Due]:
    """The holds furthest past their deadline."""
    return [Due(*row) for row in await ledger.fetch(_DUE, store=store_id)]
