"""The delivery log, whose pending rows are also the queue of retries."""

from collections.abc import Sequence
from datetime import timedelta

from msgspec import Struct
from sqlalchemy import (
    ARRAY,
    BigInteger,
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
from inventory.ledger.database.webhook_tables import FIRST_PENDING, PENDING, deliveries, webhooks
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


async def first_pending(ledger: Ledger, webhook: int) -> tuple[int, Parcel] | None:
    query = FIRST_PENDING.with_only_columns(deliveries.c.id, *_MESSAGE, deliveries.c.attempts)
    for delivery_id, *fields in await ledger.query(query.where(webhooks.c.key == webhook)):
        return delivery_id, Parcel(*fields)
    return None


async def record_retry(ledger: Ledger, webhook: int, delivery_id: int, parcel: Parcel) -> None:
    this = deliveries.c.webhook == webhook, deliveries.c.id == delivery_id, PENDING
    await ledger.query(
        update(deliveries)
        .where(*this)
        .values(attempts=parcel.attempts, status=parcel.status, error=parcel.error)
        .values(attempted_at=func.now(), next_attempt_at=parcel.wait and func.now() + parcel.wait)
    )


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
    if asked.place:
        query = query.where(deliveries.c.id < asked.place)
    if asked.state:
        query = query.where(PENDING if asked.state == "pending" else _STATE.in_([asked.state]))
    rows = await ledger.query(query.order_by(deliveries.c.id.desc()).limit(asked.limit + 1))
    items = [_delivery(row) for row in rows[: asked.limit]]
    return Page(items, items[-1].id if len(rows) > asked.limit else None)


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
