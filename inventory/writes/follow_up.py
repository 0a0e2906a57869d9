"""Work of any size that a write leaves behind: covering backorders, and reviewing a location.

How far it has come is journalled, so any worker may take it on from there, in bounded chunks.
"""

import asyncio

import structlog
from msgspec.structs import asdict

from inventory.contract.records import ORDER, STOCK, STORE
from inventory.contract.refusals import Refusal
from inventory.ledger.stock import follow_ups
from inventory.writes.batcher import Batcher
from inventory.writes.commands import Command
from inventory.writes.write_path import StoreLink

log = structlog.get_logger()


class FollowUp:
    def __init__(self, link: StoreLink, batcher: Batcher) -> None:
        self._ledger, self._store_id = link.ledger.urgent, link.store_id
        self._batcher = batcher
        self._task: asyncio.Task[None] | None = None
        self._look_again = False

    def start(self) -> asyncio.Task[None]:
        """The task ends when all that is committed now has been done, or on a failure."""
        self._look_again = True
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._run())
        return self._task

    async def _run(self) -> None:
        try:
            while self._look_again:
                self._look_again = False
                chunks = await self._next_chunks()
                for result in await self._batcher.submit(chunks) if chunks else ():
                    if isinstance(result, Refusal):
                        raise result
                    self._look_again = True
        except Refusal as refusal:
            log.warning("follow_up_paused", store_id=self._store_id, detail=refusal.detail)

    async def _next_chunks(self) -> list[Command]:
        if review := await follow_ups.next_review(self._ledger, self._store_id):
            lines = [{"sku": sku} for sku in review.skus]
            request = {"pass": review.number, "after": review.after, "lines": lines}
            recall = [STORE, *(STOCK + sku for sku in review.skus)]
            return [Command("review", request, recall, len(lines))]
        return [
            Command(
                "cover",
                {**asdict(cover), "pass": cover.number},
                [
                    *(STOCK + sku for sku in cover.skus),
                    *(ORDER + place["order_id"] for place in cover.waiting),
                ],
                len(cover.waiting),
            )
            for cover in await follow_ups.next_covers(self._ledger, self._store_id)
        ]
