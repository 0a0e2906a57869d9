"""Looking ahead to the holds that will expire."""

from datetime import timedelta

from sqlalchemy import exists, select

from inventory.ledger.connection import Ledger
from inventory.ledger.reservations import in_state
from inventory.ledger.tables import functions, reservations

LOOK_AHEAD_SECONDS = 0.5
"""Under the shortest ttl, so that no hold is both made and due between two looks."""

_HORIZON = select(functions.clock().op("+")(timedelta(seconds=LOOK_AHEAD_SECONDS)))
_ANY_NEAR = select(
    exists().where(
        in_state("held"),
        reservations.c.expires_at <= _HORIZON.scalar_subquery(),
    )
)


async def any_near(ledger: Ledger) -> bool:
    """Whether a hold of any store is due, or will be within the look-ahead."""
    [(near,)] = await ledger.query(_ANY_NEAR)
    return bool(near)
