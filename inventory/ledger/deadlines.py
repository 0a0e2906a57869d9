"""Looking ahead to the holds that will expire."""

from datetime import timedelta

from sqlalchemy import literal_column, select

from inventory.ledger.connection import Ledger
from inventory.ledger.reservations import in_state
from inventory.ledger.tables import functions, reservations

LOOK_AHEAD_SECONDS = 0.5
"""Under the shortest ttl, so that no hold is both made and due between two looks."""

# By the earliest deadline: asked whether any exists, the planner would scan for one.
_EARLIEST = (
    select(reservations.c.expires_at).where(in_state("held")).order_by(reservations.c.expires_at)
)
_HORIZON = functions.clock().op("+")(timedelta(seconds=LOOK_AHEAD_SECONDS))
_ANY_NEAR = select(_EARLIEST.limit(literal_column("1")).scalar_subquery() <= _HORIZON)


async def any_near(ledger: Ledger) -> bool:
    """Whether a hold of any store is due, or will be within the look-ahead."""
    [(near,)] = await ledger.query(_ANY_NEAR)
    return bool(near)
