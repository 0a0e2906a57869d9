"""Applies, or previews, an import's plan, a chunk at a time."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from inventory.contract import limits
from inventory.contract.imports import ImportOptions
from inventory.contract.plans import ChunkResult, Step
from inventory.engine import in_worker
from inventory.ledger.files import level_facts
from inventory.ledger.files.plans import Chunk, operation_of
from inventory.service.store import Store
from inventory.sheets.importing.planning import reason_for
from inventory.writes import stock_commands
from inventory.writes.commands import Command

S = TypeVar("S")
T = TypeVar("T")


async def overlapped(
    work: Callable[[S], Coroutine[Any, Any, T]], items: AsyncIterable[S]
) -> AsyncGenerator[T, None]:
    """Gives the results in order, with the next item under way while one is awaited."""
    running: deque[asyncio.Task[T]] = deque()
    try:
        async for item in items:
            if len(running) == limits.CHUNKS_UNDER_WAY:
                yield await running.popleft()
            running.append(asyncio.create_task(work(item)))
        while running:
            yield await running.popleft()
    finally:
        await asyncio.gather(*running, return_exceptions=True)


@dataclass
class Chunks:
    store: Store
    actor: str
    options: ImportOptions

    async def applied(self, chunk: Chunk) -> Chunk:
        if not chunk.result and (command := self._command(chunk.number, chunk.steps)):
            chunk.result = (await self.store.submit(command)).imported
        return chunk

    async def foretold(self, steps: Sequence[Step]) -> ChunkResult | None:
        """The script's own rule, run here on the ledger's records."""
        if not (command := self._command(0, steps)):
            return None
        store = self.store
        records, now_ms = await level_facts.recalled(
            store.ledger, store.id, list(set(command.skus)), list(set(command.recall))
        )
        return in_worker.foretold(command.request, records, now_ms)

    def _command(self, number: int, steps: Sequence[Step]) -> Command | None:
        if not (lines := [step for step in steps if step.is_line]):
            return None
        options = self.options
        return stock_commands.import_chunk(
            options.id,
            operation_of(options.id, number),
            lines,
            self.actor,
            reason=reason_for(options.id),
            received=options.quantity_is == "received",
        )
