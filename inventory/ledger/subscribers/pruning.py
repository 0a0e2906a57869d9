"""Deletes old events and deliveries, a bounded number at a time."""

from datetime import timedelta

from sqlalchemy import case, delete, func, select, tuple_, update

from inventory.contract import limits
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.tables import events, stores
from inventory.ledger.database.webhook_tables import PENDING, deliveries, webhooks


async def stores_with_old_events(ledger: Ledger, age: timedelta) -> list[int]:
    first = select(events.c.at).where(events.c.store_id == stores.c.id).order_by(events.c.last_id)
    query = select(stores.c.id).where(first.limit(1).scalar_subquery() < func.now() - age)
    return [row.id for row in await ledger.query(query)]


async def prune_events(ledger: Ledger, store_id: int, age: timedelta) -> list[str]:
    """Always the store's first rows, which leaves no hole. Names the webhooks that lost by it."""
    mine = events.c.store_id == store_id
    first = select(events.c.last_id, events.c.at).where(mine).order_by(events.c.last_id)
    rows = first.limit(limits.PRUNE_ROWS).subquery()
    last_old = select(func.max(rows.c.last_id)).where(rows.c.at < func.now() - age)
    gone = (
        delete(events)
        .where(mine, events.c.last_id <= last_old.scalar_subquery())
        .returning(events.c.last_id, events.c.has_alerts)
        .cte("gone")
    )
    last_gone = select(func.max(gone.c.last_id))
    lost = case(
        (webhooks.c.alerts_only, last_gone.where(gone.c.has_alerts).scalar_subquery()),
        else_=last_gone.scalar_subquery(),
    )
    losers = await ledger.query(
        update(webhooks)
        .where(webhooks.c.store_id == store_id, webhooks.c.position < lost)
        .values(position=lost, lost_through=lost)
        .returning(webhooks.c.id)
    )
    return [row.id for row in losers]


async def prune_deliveries(ledger: Ledger, age: timedelta) -> bool:
    """Whether there may be more. Pending ones stay."""
    identity = deliveries.c["webhook", "id"]
    old = (
        select(*identity)
        .where(deliveries.c.created_at < func.now() - age, ~PENDING)
        .order_by(deliveries.c.created_at)
        .limit(limits.PRUNE_ROWS)
        .with_for_update(skip_locked=True)
        .correlate(None)
    )
    statement = delete(deliveries).where(tuple_(*identity).in_(old)).returning(deliveries.c.id)
    return len(await ledger.query(statement)) == limits.PRUNE_ROWS
