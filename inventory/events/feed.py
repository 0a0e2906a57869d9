"""The cursor feed, and what makes a cursor good."""

import re
import time

import msgspec

from inventory.contract import limits
from inventory.contract.events import NOW, Event, Feed, ListEvents
from inventory.contract.refusals import Refusal, invalid
from inventory.ledger.database.connection import Ledger
from inventory.ledger.subscribers import events


async def position(ledger: Ledger, store_id: int, cursor: str | None, field: str = "after") -> int:
    """The number of the last event to skip. No cursor means the oldest that is kept."""
    if cursor is None or cursor == NOW:
        span = await events.span(ledger, store_id)
        return span.newest if cursor else span.pruned
    if not re.fullmatch(r"[0-9]{1,18}", cursor):
        raise invalid(field, f"expected an event's id or `{NOW}`")
    _check(int(cursor), await events.span(ledger, store_id, int(cursor)), field)
    return int(cursor)


async def read(ledger: Ledger, store_id: int, after: int, types: frozenset[str]) -> events.Slice:
    """Refuses to pass over a gap."""
    found = await events.read(ledger, store_id, after, types)
    _check(after, found.span, "after")
    return found


async def page(ledger: Ledger, store_id: int, query: ListEvents) -> Feed[msgspec.Raw]:
    types = query.wanted()
    after = await position(ledger, store_id, query.after)
    give_up = time.monotonic() + limits.FEED_SCAN_SECONDS
    items: list[Event] = []
    while True:
        found = await read(ledger, store_id, after, types)
        items += found.events
        after = items[query.limit - 1].id if len(items) > query.limit else found.through
        more = after < found.span.newest
        if not more or len(items) >= query.limit or time.monotonic() > give_up:
            return Feed([msgspec.Raw(each.json) for each in items[: query.limit]], str(after), more)


def _check(after: int, span: events.Span, field: str) -> None:
    if after < span.pruned:
        raise Refusal("cursor_expired", oldest=str(span.pruned))
    if after != span.reached:
        ends = "end" if after > span.newest else "break off"
        raise invalid(
            field,
            f"the store's events {ends} at {span.reached}, so the cursor is from another store, "
            "or from before the database was restored",
        )
