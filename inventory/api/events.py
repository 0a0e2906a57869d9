"""The cursor feed and server-sent events."""

import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated

import msgspec

from inventory.api.route import Stream, route
from inventory.contract import limits
from inventory.contract.events import NOW, Event, Feed, Follow, ListEvents, Resume
from inventory.contract.refusals import Refusal
from inventory.contract.roles import READ
from inventory.events import feed
from inventory.service.keyring import Caller
from inventory.service.process import Service

# The second keeps nginx from holding events back. The third is because the service may hang up.
_HEADERS = (b"cache-control", b"no-store"), (b"x-accel-buffering", b"no"), (b"connection", b"close")


@route("GET /v1/events", READ, ["cursor_expired"])
async def list_events(caller: Caller, query: ListEvents) -> Feed[msgspec.Raw]:
    """Events in commit order, by default from the oldest that is kept. `next` is never null."""
    return await feed.page(caller.store.ledger, caller.store.id, query)


@route("GET /v1/events/stream", READ, ["cursor_expired"])
async def stream_events(
    caller: Caller, service: Service, query: Follow, headers: Resume
) -> Annotated[Stream, "text/event-stream"]:
    """Server-sent events, from `Last-Event-ID`, or else from `after`, or else from now."""
    types, store_id = query.wanted(), caller.store.id
    cursor = headers.last_event_id or (NOW if query.after is None else query.after)
    field = "Last-Event-ID" if headers.last_event_id else "after"
    after = await feed.position(service.ledger, store_id, cursor, field)
    frames = _frames(service.followers.follow(store_id, after, types), after)
    return Stream(frames, _HEADERS, endless=True)


async def _frames(
    following: AsyncGenerator[tuple[list[Event], int], None], start: int
) -> AsyncGenerator[bytes, None]:
    """An id with no data is no event, but a client that reconnects goes on from it."""
    async with aclosing(following):
        yield b"retry: 1000\nid: %d\n\n" % start
        spoke_at = time.monotonic()
        try:
            async for found, cursor in following:
                if found or time.monotonic() - spoke_at > limits.HEARTBEAT_SECONDS / 2:
                    yield b"".join(map(_frame, found)) or b"id: %d\n\n" % cursor
                    spoke_at = time.monotonic()
        except Refusal:
            return  # The client reconnects, and is then refused with a problem document.


def _frame(event: Event) -> bytes:
    return b"id: %d\nevent: %b\ndata: %b\n\n" % (event.id, event.type.encode(), event.json)
