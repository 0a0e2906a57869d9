"""Committed events: reading them, and how far each store's alerts have been published."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import (
    BigInteger,
    bindparam,
    case,
    func,
    select,
    true,
    update,
)
from sqlalchemy.dialects.postgresql import ARRAY

from inventory.contract import limits
from inventory.contract.events import ALERT_TYPES, Event
from inventory.contract.fields import timestamp
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.paging import AnyRow, AnySelect
from inventory.ledger.database.statement import Record, Statement
from inventory.ledger.database.tables import alert_cursors, events, milliseconds, stores

_encode = msgspec.json.Encoder().encode
_WITH_UNSENT = Statement(
    select(stores.c.id)
    .join(alert_cursors, alert_cursors.c.store_id == stores.c.id)
    .where(alert_cursors.c.last_sent < stores.c.last_alert)
)
_NEWEST = Statement(
    select(*stores.c["id", "last_event", "last_alert", "origin"]).where(
        stores.c.id == func.any(bindparam("ids", type_=ARRAY(BigInteger)))
    )
)
# A row follows the one before it without a gap, unless the numbers jumped, as after a restore.
_EVENT_BEFORE = (
    select(func.coalesce(events.c.follows, events.c.first_id - 1))
    .where(events.c.store_id == stores.c.id)
    .order_by(events.c.last_id)
    .limit(1)
)
_PRUNED = func.coalesce(_EVENT_BEFORE.scalar_subquery(), stores.c.last_event)
_AFTER = bindparam("after", type_=BigInteger)
_REACHED = func.coalesce(
    _EVENT_BEFORE.with_only_columns(case((events.c.first_id > _AFTER, events.c.follows)))
    .where(events.c.last_id > _AFTER)
    .scalar_subquery(),
    func.least(_AFTER, stores.c.last_event),
)
_SPAN_COLUMNS = _PRUNED.label("pruned"), stores.c.last_event, _REACHED.label("reached")
_SPAN = Statement(select(*_SPAN_COLUMNS, stores.c.origin).where(stores.c.id == bindparam("store")))
_CURSOR = alert_cursors.c.store_id == bindparam("store")
_MARK_SENT = update(alert_cursors).where(_CURSOR).values(last_sent=bindparam("through"))
# A frozen sender loses its turn.
_TURN_LIMIT = func.set_config("idle_in_transaction_session_timeout", "5s", True)
_TAKE_TURN = (
    select(alert_cursors.c.last_sent, _TURN_LIMIT).where(_CURSOR).with_for_update(skip_locked=True)
)


class Span(NamedTuple):
    """The cursors that a store can serve, from `pruned` to `newest`, as seen from one of them."""

    pruned: int
    newest: int
    reached: int
    """The cursor, or the last event before it if the store has no event of that number."""
    origin: str | None
    """While it stays the same, the store has raised no event after going back in time."""


class Newest(NamedTuple):
    event: int
    alert: int
    origin: str | None


class Slice(NamedTuple):
    events: list[Event]
    through: int
    """Where the next read starts. It passes events that were not wanted."""
    span: Span


async def span(ledger: Ledger, store_id: int, after: int = 0) -> Span:
    [row] = await ledger.fetch(_SPAN, store=store_id, after=after)
    return Span(*row)


async def newest(ledger: Ledger, store_ids: Collection[int]) -> dict[int, Newest]:
    """Where each store's events end, and where its alerts do."""
    rows = await ledger.fetch(_NEWEST, ids=list(store_ids))
    return {store_id: Newest(*ends) for store_id, *ends in rows}


async def read(ledger: Ledger, store_id: int, after: int, types: frozenset[str]) -> Slice:
    """The next of the events that are kept, from one snapshot."""
    rows = await ledger.fetch(_READ[types <= ALERT_TYPES], store=store_id, after=after)
    return _slice(rows, after, types)


async def stores_with_unsent(ledger: Ledger) -> list[int]:
    return [row.id for row in await ledger.fetch(_WITH_UNSENT)]


@asynccontextmanager
async def unsent(ledger: Ledger, store_id: int) -> AsyncIterator[list[Event]]:
    """A store's next alerts, which count as sent when the block ends well.

    Empty while another process is sending the store's alerts.
    """
    async with ledger.transaction() as connection:
        last_sent = await connection.scalar(_TAKE_TURN, {"store": store_id})
        if last_sent is None:
            yield []
            return
        rows = await connection.execute(_READ_ALERTS, {"store": store_id, "after": last_sent})
        found = _slice(rows.all(), last_sent, ALERT_TYPES)
        yield found.events
        await connection.execute(_MARK_SENT, {"store": store_id, "through": found.through})


def _reading(*, alerts_only: bool) -> AnySelect:
    size = events.c.last_id - events.c.first_id + 1
    so_far = func.sum(size).over(order_by=events.c.last_id, rows=(None, 0))
    entries = (
        select(events, (so_far - size).label("earlier"))
        .where(events.c.store_id == bindparam("store"), events.c.last_id > _AFTER)
        .where(events.c.has_alerts if alerts_only else true())
        .order_by(events.c.last_id)
        .limit(limits.READ_EVENT_ROWS)
        .subquery()
    )
    return (
        select(stores.c.name, stores.c.last_alert, stores.c.origin, *_SPAN_COLUMNS)
        .add_columns(entries.c.first_id, entries.c.last_id)
        .add_columns(milliseconds(entries.c.at).label("at_ms"))
        .add_columns(entries.c["items"].label("encoded"))
        .outerjoin_from(stores, entries, entries.c.earlier < limits.READ_EVENTS)
        .where(stores.c.id == bindparam("store"))
        .order_by(entries.c.last_id)
    )


_READ_ALERTS = _reading(alerts_only=True)
_READ = {True: Statement(_READ_ALERTS), False: Statement(_reading(alerts_only=False))}


def _slice(rows: Sequence[Record] | Sequence[AnyRow], after: int, types: frozenset[str]) -> Slice:
    last = rows[-1]
    found = [
        _event(number, row.name, row.at_ms, item)
        for row in rows
        if row.encoded
        for number, item in enumerate(decode_items(row.encoded), start=row.first_id)
        if number > after and item["type"] in types
    ]
    end = last.last_alert if types <= ALERT_TYPES else last.last_event
    through = last.last_id if last.encoded and last.last_id < end else last.last_event
    return Slice(found, through, Span(last.pruned, last.last_event, last.reached, last.origin))


def decode_items(encoded: str) -> list[dict[str, Any]]:
    """One row's events, each as its `type` and fields. lua/lib/journal/entry.lua writes them."""
    return [_decode_item(line) for line in encoded.split("\n")]


def _decode_item(line: str) -> dict[str, Any]:
    match line.split("\t"):
        case ["stock", sku, available]:
            return {
                "type": "stock.changed",
                "sku": sku,
                "stock": int(available) if available else None,
            }
        case [happened, order_id]:
            return {"type": f"reservation.{happened}", "order_id": order_id}
    alert = msgspec.json.decode(line, type=dict[str, Any])
    # A figure of over 14 digits is text, or was written with an exponent.
    return alert | {"stock": alert["stock"] and int(alert["stock"])}


def _event(number: int, store: str, at_ms: int, item: dict[str, Any]) -> Event:
    kind = item["type"]
    message = {"id": str(number), "type": kind, "store": store, "timestamp": timestamp(at_ms)}
    json = _encode(message | item)
    if not json.isascii():
        # Ids may hold these, and some readers of streams take them for line ends.
        json = json.replace("\u2028".encode(), rb"\u2028").replace("\u2029".encode(), rb"\u2029")
    return Event(number, kind, json)
