"""Follows stores' events for any number of readers, with one read of the ledger for them all.

A reader is only a cursor. Nothing is queued for it, so a slow one costs nothing: it falls behind
the recent events, and reads the ledger for itself until it is among them again.
"""

import asyncio
from bisect import bisect_right
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress
from operator import attrgetter

import structlog

from inventory.contract import limits
from inventory.contract.events import ALERT_TYPES, EVENT_TYPES, Event
from inventory.contract.refusals import Unavailable
from inventory.events import feed
from inventory.ledger.database.connection import Ledger
from inventory.ledger.subscribers import events
from inventory.tasks import cancel

log = structlog.get_logger()

_AFTER_A_FAILURE_SECONDS = 0.5
# However fast commits come, streams are written to no more often than this.
_GATHER_SECONDS = 0.01


class _Tail:
    """A store's recent events, or its alerts alone: all those after `start`, up to `through`."""

    def __init__(self, span: events.Span) -> None:
        self.start = self.through = span.newest
        self.origin = span.origin
        self.recent: list[Event] = []
        self.breaks = 0
        self.readers = 0
        self.moved = asyncio.Event()

    def add(self, found: events.Slice) -> None:
        if not found.span.pruned <= self.through == found.span.reached:
            # The ledger was pruned past this, or restored. Each reader must check its cursor.
            self.breaks += 1
            self.start, self.recent = found.through, []
        else:
            self.recent += found.events
        if (excess := len(self.recent) - limits.RECENT_EVENTS) > 0:
            self.start = self.recent[excess - 1].id
            del self.recent[:excess]
        self.through, self.origin = found.through, found.span.origin
        self.moved.set()
        self.moved.clear()

    def after(self, cursor: int) -> tuple[list[Event], int]:
        at = bisect_right(self.recent, cursor, key=attrgetter("id"))
        found = self.recent[at : at + limits.READ_EVENTS]
        return found, found[-1].id if len(found) == limits.READ_EVENTS else self.through


class Followers:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._tails: dict[tuple[int, bool], _Tail] = {}
        """By store, and by whether alerts are all that its readers want."""
        self._wake = asyncio.Event()
        self._polling: asyncio.Task[None] | None = None
        self._catching_up = asyncio.Semaphore(limits.CATCHING_UP)

    def committed(self, store_id: int, has_alerts: bool) -> None:
        if (store_id, False) in self._tails or (has_alerts and (store_id, True) in self._tails):
            self._wake.set()

    async def close(self) -> None:
        if self._polling:
            await cancel([self._polling])

    async def follow(
        self, store_id: int, after: int, types: frozenset[str]
    ) -> AsyncGenerator[tuple[list[Event], int], None]:
        """Gives events, or none after a quiet spell, each time with the cursor that follows.

        It outlasts an outage of Postgres, and refuses if it falls behind what is kept.
        """
        key = store_id, types <= ALERT_TYPES
        tail = self._tails.get(key) or _Tail(await events.span(self._ledger, store_id))
        with self._reading(key, tail) as tail:
            breaks = tail.breaks
            while True:
                if after < tail.start or breaks != tail.breaks:
                    breaks = tail.breaks
                    found, after = await self._catch_up(store_id, after, types)
                elif after < tail.through:
                    found, after = tail.after(after)
                    found = [event for event in found if event.type in types]
                else:
                    with suppress(TimeoutError):
                        async with asyncio.timeout(limits.HEARTBEAT_SECONDS):
                            await tail.moved.wait()
                        continue
                    if after < tail.through:
                        continue
                    found = []
                yield found, after

    @contextmanager
    def _reading(self, key: tuple[int, bool], tail: _Tail) -> Iterator[_Tail]:
        tail = self._tails.setdefault(key, tail)
        tail.readers += 1
        if not self._polling or self._polling.done():
            self._polling = asyncio.create_task(self._poll())
        try:
            yield tail
        finally:
            tail.readers -= 1
            if not tail.readers:
                del self._tails[key]

    async def _catch_up(
        self, store_id: int, after: int, types: frozenset[str]
    ) -> tuple[list[Event], int]:
        try:
            async with self._catching_up:
                found = await feed.read(self._ledger, store_id, after, types)
        except Unavailable:
            await asyncio.sleep(_AFTER_A_FAILURE_SECONDS)
            return [], after
        return found.events, found.through

    async def _poll(self) -> None:
        while self._tails:
            self._wake.clear()
            try:
                await self._advance()
            except Exception as error:
                if not isinstance(error, Unavailable):  # Background tasks report an outage.
                    log.exception("task_failed", task="followers")
                await asyncio.sleep(_AFTER_A_FAILURE_SECONDS)
            await asyncio.sleep(_GATHER_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(limits.FOLLOW_SECONDS - _GATHER_SECONDS):
                    await self._wake.wait()

    async def _advance(self) -> None:
        tails = dict(self._tails)
        newest = await events.newest(self._ledger, {store_id for store_id, _ in tails})
        for (store_id, alerts_only), tail in tails.items():
            last_event, last_alert, origin = newest[store_id]
            level = (last_alert if alerts_only else last_event) <= tail.through <= last_event
            if not level or origin != tail.origin:
                types = ALERT_TYPES if alerts_only else EVENT_TYPES
                found = await events.read(self._ledger, store_id, tail.through, types)
                tail.add(found)
                if found.through < found.span.newest:
                    self._wake.set()
            elif tail.through < last_event:
                # No alert came. Cursors move on all the same, so that they do not grow too old.
                tail.through = last_event
