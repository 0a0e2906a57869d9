"""The delivery log, whose pending rows are also the queue of retries."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from msgspec import Struct
from sqlalchemy import Interval, Row, bindparam, case, func, insert, select, update

from inventory.contract.answers import Page
from inventory.contract.webhooks import Delivery, ListDeliveries
from inventory.ledger.connection import Ledger
from inventory.ledger.webhook_tables import FIRST_PENDING, PENDING, deliveries, webhooks
from inventory.ledger.webhooks import moment

_STATE = case(
    (PENDING, "pending"), (deliveries.c.error.is_(None), "delivered"), else_="failed"
).label("state")
_SHOWN = [*(column for column in deliveries.c if column.name != "body"), _STATE]
_MESSAGE = deliveries.c["message_id", "event_id", "type", "body"]
_TIMES = {
    "attempted_at": func.now(),
    "next_attempt_at": func.now() + bindparam("wait", type_=Interval),
}
_ADD = insert(deliveries).values(_TIMES).returning(*_SHOWN)


class Parcel(Struct):
    """A message, and how sending it has gone."""

    message_id: str
    event_id: int | None
    type: str
    body: bytes
    attempts: int = 0
    status: int | None = None
    error: str | None = None
    retry_seconds: float | None = None


async def add(
    ledger: Ledger, webhook: int, parcels: Sequence[Parcel], position: int = 0
) -> list[Delivery]:
    """Logs first attempts, and moves the webhook on to `position`, unless it has been deleted."""
    async with ledger.transaction() as connection:
        exists = await connection.scalar(
            update(webhooks)
            .where(webhooks.c.key == webhook)
            .values(position=func.greatest(webhooks.c.position, position))
            .returning(webhooks.c.key)
        )
        if not exists or not parcels:
            return []
        rows = await connection.execute(_ADD, [_row(webhook, each) for each in parcels])
        return [_delivery(row) for row in rows]


async def first_pending(ledger: Ledger, webhook: int) -> tuple[int, Parcel] | None:
    query = FIRST_PENDING.with_only_columns(deliveries.c.id, *_MESSAGE, deliveries.c.attempts)
    for delivery_id, *fields in await ledger.query(query.where(webhooks.c.key == webhook)):
        return delivery_id, Parcel(*fields)
    return None


async def record_retry(ledger: Ledger, webhook: int, delivery_id: int, parcel: Parcel) -> None:
    this = deliveries.c.webhook == webhook, deliveries.c.id == delivery_id, PENDING
    async with ledger.transaction() as connection:
        await connection.execute(update(deliveries).where(*this).values(_TIMES), _outcome(parcel))


async def redeliver(ledger: Ledger, webhook: int, delivery_id: int) -> Delivery | None:
    """A pending delivery becomes due now. Any other is copied, as a new pending one."""
    this = (deliveries.c.webhook == webhook) & (deliveries.c.id == delivery_id)
    hasten = update(deliveries).where(this, PENDING).values(next_attempt_at=func.now())
    copy = insert(deliveries).from_select(
        [deliveries.c.webhook, *_MESSAGE, deliveries.c.next_attempt_at],
        select(deliveries.c.webhook, *_MESSAGE, func.now()).where(this),
    )
    async with ledger.transaction() as connection:
        row = (await connection.execute(hasten.returning(*_SHOWN))).first()
        row = row or (await connection.execute(copy.returning(*_SHOWN))).first()
    return _delivery(row) if row else None


async def page(ledger: Ledger, webhook: int, asked: ListDeliveries) -> Page[Delivery]:
    """Newest first."""
    query = select(*_SHOWN).where(deliveries.c.webhook == webhook)
    if asked.after:
        query = query.where(deliveries.c.id < asked.after)
    if asked.state:
        query = query.where(PENDING if asked.state == "pending" else _STATE.in_([asked.state]))
    rows = await ledger.query(query.order_by(deliveries.c.id.desc()).limit(asked.limit + 1))
    items = [_delivery(row) for row in rows[: asked.limit]]
    return Page(items, items[-1].id if len(rows) > asked.limit else None)


def _row(webhook: int, parcel: Parcel) -> dict[str, Any]:
    message = {column.name: getattr(parcel, column.name) for column in _MESSAGE}
    return {"webhook": webhook, **message, **_outcome(parcel)}


def _outcome(parcel: Parcel) -> dict[str, Any]:
    wait = parcel.retry_seconds
    return {
        "attempts": parcel.attempts,
        "status": parcel.status,
        "error": parcel.error,
        "wait": None if wait is None else timedelta(seconds=wait),
    }


def _delivery(row: Row[*tuple[Any, ...]]) -> Delivery:
    return Delivery(
        id=str(row.id),
        message_id=row.message_id,
        event_id=None if row.event_id is None else str(row.event_id),
        type=row.type,
        state=row.state,
        attempts=row.attempts,
        status=row.status,
        error=row.error,
        created_at=str(moment(row.created_at)),
        attempted_at=moment(row.attempted_at),
        next_attempt_at=moment(row.next_attempt_at),
    )
