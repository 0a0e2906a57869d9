"""Webhooks, and how far behind they are."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, case, delete, func, insert, select, update

from inventory.contract import limits
from inventory.contract.answers import Page
from inventory.contract.events import ALERT_TYPES
from inventory.contract.fields import timestamp
from inventory.contract.refusals import Refusal
from inventory.contract.requests import Paging
from inventory.contract.webhooks import Backlog, RotateSecret, Webhook
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.tables import events, stores
from inventory.ledger.database.webhook_tables import (
    BEHIND,
    ENABLED,
    FIRST_RESENT,
    FIRST_RETRY,
    IN_OVERLAP,
    OF_ITS_STORE,
    SECRETS,
    deliveries,
    rotations,
    webhooks,
)

_NEXT_EVENT_AT = (
    select(events.c.at)
    .where(events.c.store_id == webhooks.c.store_id, events.c.last_id > webhooks.c.position)
    .order_by(events.c.last_id)
    .limit(1)
)
_WAITING_SINCE = func.least(
    FIRST_RETRY.with_only_columns(deliveries.c.created_at).scalar_subquery(),
    FIRST_RESENT.with_only_columns(deliveries.c.created_at).scalar_subquery(),
    case(
        (~BEHIND, None),
        (webhooks.c.alerts_only, _NEXT_EVENT_AT.where(events.c.has_alerts).scalar_subquery()),
        else_=_NEXT_EVENT_AT.scalar_subquery(),
    ),
).label("waiting_since")
_WEBHOOKS = select(webhooks, _WAITING_SINCE, IN_OVERLAP.label("in_overlap")).join_from(
    webhooks, stores, OF_ITS_STORE
)


class Stored(NamedTuple):
    key: int
    secrets: list[str]
    """Those that sign, the newest first."""
    store: str
    webhook: Webhook


async def create(
    ledger: Ledger, store_id: int, webhook_id: str, url: str, types: frozenset[str], secret: str
) -> bool:
    """False when the id is taken. The webhook hears what is committed from now on."""
    async with ledger.transaction() as connection:
        await connection.execute(select(func.pg_advisory_xact_lock(store_id)))
        ids = await connection.scalars(select(webhooks.c.id).where(webhooks.c.store_id == store_id))
        if webhook_id in (taken := ids.all()):
            return False
        if len(taken) >= limits.WEBHOOKS:
            raise Refusal("too_many_webhooks", limit=limits.WEBHOOKS)
        newest = select(stores.c.last_event).where(stores.c.id == store_id).scalar_subquery()
        await connection.execute(
            insert(webhooks)
            .values(store_id=store_id, id=webhook_id, url=url, secret=secret, position=newest)
            .values(types=sorted(types), alerts_only=types <= ALERT_TYPES)
        )
    return True


async def find(ledger: Ledger, store_id: int, webhook_id: str) -> Stored | None:
    query = _WEBHOOKS.add_columns(stores.c.name, SECRETS).where(_named(store_id, webhook_id))
    for row in await ledger.query(query):
        return Stored(row.key, row.secrets, row.name, _webhook(row))
    return None


async def page(ledger: Ledger, store_id: int, paging: Paging) -> Page[Webhook]:
    rows = await ledger.query(
        _WEBHOOKS.where(webhooks.c.store_id == store_id, webhooks.c.key > paging.place)
        .order_by(webhooks.c.key)
        .limit(paging.limit + 1)
    )
    shown = rows[: paging.limit]
    return Page([_webhook(row) for row in shown], str(shown[-1].key) if shown != rows else None)


async def remove(ledger: Ledger, store_id: int, webhook_id: str) -> bool:
    statement = delete(webhooks).where(_named(store_id, webhook_id)).returning(webhooks.c.key)
    # Its deliveries go with it, and may be many.
    return bool(await ledger.query(statement, None))


async def disable(ledger: Ledger, key: int) -> None:
    this = update(webhooks).where(webhooks.c.key == key, ENABLED)
    await ledger.query(this.values(disabled_at=func.now()))


async def enable(ledger: Ledger, store_id: int, webhook_id: str) -> None:
    this = update(webhooks).where(_named(store_id, webhook_id))
    await ledger.query(this.values(disabled_at=None))


async def rotate_secret(
    ledger: Ledger, store_id: int, webhook_id: str, asked: RotateSecret, secret: str
) -> bool:
    """False when the rotation has been made already, or there is no such webhook."""
    this = _named(store_id, webhook_id)
    async with ledger.transaction() as connection:
        key = await connection.scalar(select(webhooks.c.key).where(this).with_for_update())
        if key is None:
            return False
        overlap = await connection.scalar(
            select(rotations.c.overlap_seconds).filter_by(webhook=key, id=asked.rotation_id)
        )
        if overlap == asked.overlap_seconds:
            return False
        if overlap is not None:
            raise Refusal("id_reused", id=asked.rotation_id)
        await connection.execute(
            insert(rotations).values((key, asked.rotation_id, asked.overlap_seconds))
        )
        await connection.execute(
            update(webhooks)
            .where(this)
            .values(secret=secret, old_secret=webhooks.c.secret)
            .values(old_secret_expires_at=func.now() + timedelta(seconds=asked.overlap_seconds))
        )
    return True


async def backlog(ledger: Ledger) -> Backlog:
    """Over all stores. It costs three index lookups a webhook at most, however long the queues."""
    since = _WEBHOOKS.where(ENABLED).subquery().c.waiting_since
    age = func.extract("epoch", func.now() - func.min(since))
    disabled = select(func.count()).select_from(webhooks).where(~ENABLED).scalar_subquery()
    [row] = await ledger.query(select(func.count(since), func.greatest(age, 0), disabled))
    return Backlog(row[0], float(row[1]), row[2])


def moment(time: datetime | None) -> str | None:
    return None if time is None else timestamp(round(time.timestamp() * 1000))


def _named(store_id: int, webhook_id: str) -> ColumnElement[bool]:
    return (webhooks.c.store_id == store_id) & (webhooks.c.id == webhook_id)


def _webhook(row: Row[*tuple[Any, ...]]) -> Webhook:
    return Webhook(
        id=row.id,
        url=row.url,
        types=row.types,
        created_at=str(moment(row.created_at)),
        waiting_since=moment(row.waiting_since),
        lost_through=None if row.lost_through is None else str(row.lost_through),
        disabled_at=moment(row.disabled_at),
        old_secret_expires_at=moment(row.old_secret_expires_at) if row.in_overlap else None,
    )
