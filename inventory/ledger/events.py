"""Committed events, and how far each store's alerts have been sent."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sqlalchemy import func, select, update

from inventory.contract import limits
from inventory.contract.events import Event
from inventory.ledger.connection import Ledger
from inventory.ledger.tables import alert_cursors, events, milliseconds, stores

_WITH_UNSENT = (
    select(stores.c.id, stores.c.name)
    .join(alert_cursors, alert_cursors.c.store_id == stores.c.id)
    .where(alert_cursors.c.last_sent < stores.c.last_event)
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
            select(events.c.id, events.c.type, milliseconds(events.c.at), events.c.fields)
            .where(events.c.store_id == store_id, events.c.id > last_sent)
            .order_by(events.c.id)
            .limit(limits.PAGE)
        )
        page = [Event(*row) for row in rows]
        yield page
        if page:
            await connection.execute(
                update(alert_cursors).where(cursor).values(last_sent=page[-1].id)
            )
