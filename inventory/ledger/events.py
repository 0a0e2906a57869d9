"""Committed events, and how far each store's alerts have been sent."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sqlalchemy import func, select, update

from inventory.contract.events import ALERT_TYPES, Event
from inventory.ledger.connection import Ledger
from inventory.ledger.tables import alert_cursors, events, milliseconds, stores

_ROWS = 20
_WITH_UNSENT = (
    select(stores.c.id, stores.c.name)
    .join(alert_cursors, alert_cursors.c.store_id == stores.c.id)
    .where(alert_cursors.c.last_sent < stores.c.last_alert)
)
# A frozen sender loses its turn.
_TURN_LIMIT = select(func.set_config("idle_in_transaction_session_timeout", "5s", True))


async def stores_with_unsent(ledger: Ledger) -> dict[int, str]:
    return {row.id: row.name for row in await ledger.query(_WITH_UNSENT)}


@asynccontextmanager
async def unsent(ledger: Ledger, store_id: int) -> AsyncIterator[list[Event]]:
    """A store's next alerts, which count as sent when the block ends well.

    Empty while another process is sending the store's alerts.
    """
    cursor = alert_cursors.c.store_id == store_id
    async with ledger.transaction() as connection:
        await connection.execute(_TURN_LIMIT)
        last_sent = await connection.scalar(
            select(alert_cursors.c.last_sent).where(cursor).with_for_update(skip_locked=True)
        )
        if last_sent is None:
            yield []
            return
        rows = await connection.execute(
            select(events.c.first_id, milliseconds(events.c.at), events.c["items"])
            .where(events.c.store_id == store_id, events.c.last_id > last_sent, events.c.has_alerts)
            .order_by(events.c.last_id)
            .limit(_ROWS)
        )
        page = [
            Event(number, item.pop("type"), at_ms, item)
            for first_id, at_ms, items in rows
            for number, item in enumerate(items, start=first_id)
        ]
        yield [event for event in page if event.type in ALERT_TYPES]
        if page:
            await connection.execute(
                update(alert_cursors).where(cursor).values(last_sent=page[-1].id)
            )
