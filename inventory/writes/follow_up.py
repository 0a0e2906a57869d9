"""Work of any size that a write leaves behind: covering backorders, and reviewing SKUs or kits.

How far it has come is journalled, so any worker may take it on from there, in bounded chunks.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

import structlog
from msgspec.structs import asdict

from inventory.contract import limits
from inventory.contract.records import ORDER, STORE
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
        self._kits_task: asyncio.Task[None] | None = None

    def start(self) -> asyncio.Task[None]:
        """The task ends when all that is committed now has been done, or on a failure."""
        self._look_again = True
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._run())
        return self._task

    def review_some_kits(self) -> asyncio.Task[None]:
        """Only some, since a part that keeps selling would keep the store busy with its kits."""
        if not self._kits_task or self._kits_task.done():
            self._kits_task = asyncio.create_task(self._review_kits())
        return self._kits_task

    async def _run(self) -> None:
        with self._pausing():
            while self._look_again:
                self._look_again = False
                if chunks := await self._next_chunks():
                    await self._submit(chunks)
                    self._look_again = True

    async def _review_kits(self) -> None:
        with self._pausing():
            for _ in range(limits.KIT_PAGES):
                if not (pages := await follow_ups.next_kits(self._ledger, self._store_id)):
                    break
                await self._submit([_kits_command(page) for page in pages])

    async def _submit(self, chunks: list[Command]) -> None:
        """A chunk that fails holds up no other."""
        results = await self._batcher.submit(chunks)
        refusals = [result for result in results if isinstance(result, Refusal)]
        if len(refusals) == len(results):
            raise refusals[0]

    @contextmanager
    def _pausing(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            log.warning("follow_up_paused", store_id=self._store_id, detail=refusal.detail)

    async def _next_chunks(self) -> list[Command]:
        review = await follow_ups.next_review(self._ledger, self._store_id)
        covers = await follow_ups.next_covers(self._ledger, self._store_id)
        return [*map(_review_command, [review] if review else []), *map(_cover_command, covers)]


def _review_command(review: follow_ups.Review) -> Command:
    lines = [{"sku": sku} for sku in review.skus]
    request = {"pass": review.number, "after": review.after, "lines": lines}
    return Command("review", request, (STORE,), len(lines), review.skus)


def _cover_command(cover: follow_ups.Cover) -> Command:
    orders = [ORDER + place["order_id"] for place in cover.waiting]
    return Command(
        "cover", {**asdict(cover), "pass": cover.number}, orders, len(orders), cover.skus
    )


def _kits_command(page: follow_ups.KitPage) -> Command:
    return Command("review_kits", asdict(page), (), len(page.kits), [page.sku, *page.kits])
