"""The cursor feed and server-sent events."""

import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

import msgspec

from inventory.api.endpoint import handles
from inventory.api.streaming import Stream
from inventory.contract import limits
from inventory.contract.events import NOW, STREAM, Event, Feed, Follow, ListEvents, Resume
from inventory.contract.operations import Events
from inventory.contract.refusals import Refusal
from inventory.events import feed
from inventory.service.keyring import Caller
from inventory.service.process import Service

# The second keeps nginx from holding events back. The third is because the service may hang up.
_HEADERS = {"content-type": STREAM, "x-accel-buffering": "no", "connection": "close"}


@handles(Events.list_events)
async def list_events(caller: Caller, query: ListEvents) -> Feed[msgspec.Raw]:
    return await feed.page(caller.store.ledger, caller.store.id, query)


@handles(Events.stream_events)
async def stream_events(caller: Caller, service: Service, query: Follow, headers: Resume) -> Stream:
    types, store_id = query.wanted(), caller.store.id
    cursor = headers.last_event_id or (NOW if query.after is None else query.after)
    field = "Last-Event-ID" if headers.last_event_id else "after"
    after = await feed.position(service.ledger, store_id, cursor, field)
    return Stream(_frames(service.followers.follow(store_id, after, types), after), _HEADERS)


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
