"""The delivery log, whose pending rows are also the queue of retries."""

from collections.abc import Sequence
from datetime import timedelta

from msgspec import Struct
from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Interval,
    bindparam,
    case,
    func,
    insert,
    select,
    true,
    update,
)

from inventory.contract.answers import Page
from inventory.contract.webhooks import Delivery, ListDeliveries
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.paging import AnyRow
from inventory.ledger.database.statement import Record, Statement
from inventory.ledger.database.webhook_tables import PENDING, deliveries, webhooks
from inventory.ledger.subscribers.webhooks import moment

_STATE = case(
    (PENDING, "pending"), (deliveries.c.error.is_(None), "delivered"), else_="failed"
).label("state")
_SHOWN = [*(column for column in deliveries.c if column.name != "body"), _STATE]
_MESSAGE = deliveries.c["message_id", "event_id", "type", "body"]
_FIRST_ATTEMPT = (*_MESSAGE, *deliveries.c["attempts", "status", "error"])
_ATTEMPTS = (
    func.unnest(
        *(bindparam(f"{column.name}_list", type_=ARRAY(column.type)) for column in _FIRST_ATTEMPT),
        bindparam("waits", type_=ARRAY(Interval)),
    )
    .table_valued(*(column.name for column in _FIRST_ATTEMPT), "wait")
    .render_derived()
)
_MOVED_ON = (
    update(webhooks)
    .where(webhooks.c.key == bindparam("hook"))
    .values(position=func.greatest(webhooks.c.position, bindparam("through", type_=BigInteger)))
    .returning(webhooks.c.key)
    .cte()
)
_ADD = Statement(
    insert(deliveries)
    .from_select(
        [*deliveries.c["webhook", "attempted_at", "next_attempt_at"], *_FIRST_ATTEMPT],
        select(
            _MOVED_ON.c.key, func.now(), func.now() + _ATTEMPTS.c.wait, *_ATTEMPTS.c[:-1]
        ).join_from(_MOVED_ON, _ATTEMPTS, true()),
    )
    .returning(*_SHOWN)
)


class Parcel(Struct):
    """A message, and how sending it has gone."""

    message_id: str
    event_id: int | None
    type: str
    body: bytes
    attempts: int = 0
    status: int | None = None
    error: str | None = None
    wait: timedelta | None = None
    """Until the next attempt, if there is to be one."""


async def add(
    ledger: Ledger, webhook: int, parcels: Sequence[Parcel], position: int = 0
) -> list[Delivery]:
    """Logs first attempts, and moves the webhook on to `position`, unless it has been deleted."""
    lists = {
        f"{column.name}_list": [getattr(parcel, column.name) for parcel in parcels]
        for column in _FIRST_ATTEMPT
    }
    waits = [parcel.wait for parcel in parcels]
    rows = await ledger.fetch(_ADD, hook=webhook, through=position, waits=waits, **lists)
    return [_delivery(row) for row in rows]


async def pending(ledger: Ledger, webhook: int, delivery_id: int) -> Parcel | None:
    query = select(*_MESSAGE, deliveries.c.attempts).where(_named(webhook, delivery_id), PENDING)
    return next((Parcel(*row) for row in await ledger.query(query)), None)


async def record_retry(ledger: Ledger, webhook: int, delivery_id: int, parcel: Parcel) -> None:
    next_attempt_at = None if parcel.wait is None else func.now() + parcel.wait
    await ledger.query(
        update(deliveries)
        .where(_named(webhook, delivery_id), PENDING)
        .values(attempts=parcel.attempts, status=parcel.status, error=parcel.error)
        .values(attempted_at=func.now(), next_attempt_at=next_attempt_at)
    )


async def redeliver(ledger: Ledger, webhook: int, delivery_id: int) -> Delivery | None:
    """A pending delivery becomes due now. Any other is copied, into the queue of resent ones."""
    this = _named(webhook, delivery_id)
    hasten = update(deliveries).where(this, PENDING).values(next_attempt_at=func.now())
    copy = insert(deliveries).from_select(
        [deliveries.c.webhook, *_MESSAGE, *deliveries.c["next_attempt_at", "resent"]],
        select(deliveries.c.webhook, *_MESSAGE, func.now(), true()).where(this),
    )
    async with ledger.transaction() as connection:
        row = (await connection.execute(hasten.returning(*_SHOWN))).first()
        row = row or (await connection.execute(copy.returning(*_SHOWN))).first()
    return _delivery(row) if row else None


async def page(ledger: Ledger, webhook: int, asked: ListDeliveries) -> Page[Delivery]:
    """Newest first."""
    query = select(*_SHOWN).where(deliveries.c.webhook == webhook)
    if asked.place:
        query = query.where(deliveries.c.id < asked.place)
    if asked.state:
        query = query.where(PENDING if asked.state == "pending" else _STATE.in_([asked.state]))
    rows = await ledger.query(query.order_by(deliveries.c.id.desc()).limit(asked.limit + 1))
    items = [_delivery(row) for row in rows[: asked.limit]]
    return Page(items, items[-1].id if len(rows) > asked.limit else None)


def _named(webhook: int, delivery_id: int) -> ColumnElement[bool]:
    return (deliveries.c.webhook == webhook) & (deliveries.c.id == delivery_id)


def _delivery(row: Record | AnyRow) -> Delivery:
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
