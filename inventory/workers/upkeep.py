"""Keeps Redis level with the ledger when no write does, and keeps its working set small."""

import asyncio
import time
from datetime import timedelta

import structlog

from inventory.contract import limits
from inventory.contract.journal import Head
from inventory.engine import working_set
from inventory.ledger import clock
from inventory.ledger.access import stores
from inventory.service.process import Service
from inventory.writes.clock import was_corrected

log = structlog.get_logger()

TICK_SECONDS = 0.25
_CLOCK_SECONDS = 1.0
_ACTIVE = timedelta(seconds=15)
_EVERY_STORE_SECONDS = 10.0
_RENEW_SECONDS = 3600.0


class Upkeep:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._last_heads: dict[int, Head] = {}
        self._ageing: dict[int, tuple[float, Head]] = {}
        self._renew_at: dict[int, float] = {}
        self._every_store_at = self._clock_at = 0.0
        self._clock_is_behind = False

    async def tick(self, now: float | None = None) -> None:
        now = time.monotonic() if now is None else now
        every_store = now >= self._every_store_at
        heads = await stores.heads(self._service.ledger.urgent, None if every_store else _ACTIVE)
        if every_store:
            self._every_store_at = now + _EVERY_STORE_SECONDS
        for head in heads:
            if store := self._service.stores.get(head.store_id):
                store.link.saw(head)
        if now >= self._clock_at:
            self._clock_at = now + _CLOCK_SECONDS
            await self._check_clock()
        shards = working_set.by_shard(self._service.engine, heads)
        # A shard that is away must not keep the others from forgetting.
        tended = (self._tend(shard, now) for shard in shards)
        for failure in await asyncio.gather(*tended, return_exceptions=True):
            if failure:
                raise failure

    async def _check_clock(self) -> None:
        """A write rewinds its store's time, but holds must not wait for one."""
        waiting = []
        for store_id, last_ms, ahead_ms in await clock.stores_ahead(self._service.ledger.urgent):
            if was_corrected(last_ms, ahead_ms):
                self._service.store(store_id).load_soon()
            else:
                waiting.append(ahead_ms)
        if waiting and not self._clock_is_behind:
            log.warning("clock_behind", stores=len(waiting), behind_ms=max(waiting))
        self._clock_is_behind = bool(waiting)

    async def _tend(self, heads: list[Head], now: float) -> None:
        positions = await working_set.positions(self._service.engine, heads)
        forgettable = []
        for head, position in zip(heads, positions, strict=True):
            self._compare(head, position)
            if position and (aged := self._aged(head, position, now)):
                forgettable.append(aged)
        await working_set.forget(self._service.engine, forgettable)

    def _compare(self, head: Head, position: working_set.Position | None) -> None:
        """Commits a dead worker's tail, or ends a stale generation."""
        level = position.token == head.token if position else head.starting
        # While the head moves, writes are doing this already.
        if not level and self._last_heads.get(head.store_id, head) == head:
            self._service.store(head.store_id).load_soon()
        self._last_heads[head.store_id] = head

    def _aged(self, head: Head, position: working_set.Position, now: float) -> Head | None:
        """A head old enough to forget up to, if there is anything to forget or renew."""
        since, aged = self._ageing.setdefault(head.store_id, (now, head))
        if now - since < limits.REMEMBER_SECONDS:
            return None
        self._ageing[head.store_id] = now, head
        if position.floor >= aged.seq and now < self._renew_at.get(head.store_id, 0):
            return None
        self._renew_at[head.store_id] = now + _RENEW_SECONDS
        return aged
