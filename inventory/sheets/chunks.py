"""Applies, or previews, an import's levels, a chunk at a time."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from inventory.contract import limits
from inventory.contract.answers import Skipped
from inventory.contract.imports import ImportOptions, LevelChange
from inventory.contract.records import CountResult
from inventory.contract.refusals import Refusal
from inventory.contract.requests import Count, CountLine
from inventory.ledger.files import imports
from inventory.ledger.files.imports import Standing, Survey
from inventory.service.store import Store
from inventory.sheets.cells import shown
from inventory.sheets.plan import Level, Notes
from inventory.writes import stock_commands

_WHY_SKIPPED = {
    "conflict": "{sku} at {location} has changed meanwhile, and is left at {on_hand}.",
    "newer_count": "{sku} at {location} has a later count, and is left at {on_hand}.",
    "kit": "{sku} is a kit, which has no stock of its own.",
}


@dataclass
class Chunks:
    store: Store
    actor: str
    options: ImportOptions
    last_movement: int
    """The store's last when the import began. A row does not overwrite what has moved since."""
    changed: int = 0
    changes: list[LevelChange] = field(default_factory=list)
    skipped: Notes = field(default_factory=Notes)

    async def work(self, chunks: Iterable[Sequence[Level]]) -> AsyncGenerator[int, None]:
        """Gives the rising count of levels done. A chunk commits as the next is decided."""
        running: deque[asyncio.Task[int]] = deque()
        done = 0
        try:
            for number, levels in enumerate(chunks):
                if len(running) == limits.CHUNKS_UNDER_WAY:
                    yield (done := done + await running.popleft())
                running.append(asyncio.create_task(self._do(number, levels)))
            while running:
                yield (done := done + await running.popleft())
        finally:
            await asyncio.gather(*running, return_exceptions=True)

    async def _do(self, number: int, levels: Sequence[Level]) -> int:
        survey = await self._survey(number, levels)
        if self.options.dry_run:
            self._preview(levels, survey)
        else:
            await self._apply(number, levels, survey)
        return len(levels)

    async def _survey(self, number: int, levels: Sequence[Level]) -> Survey:
        return await imports.survey(
            self.store.ledger,
            self.store.id,
            self._id(number),
            [(level.sku, level.location) for level in levels],
            self.last_movement,
            self.options.as_of if self.options.dry_run else None,
        )

    async def _apply(self, number: int, levels: Sequence[Level], survey: Survey) -> None:
        if survey.result:
            self._note(levels, survey.result)
        elif lines := [line for _, _, line in self._lines(levels, survey)]:
            reason = f"import {self.options.id}"[: limits.ID_LENGTH]
            count = Count(self._id(number), lines, self.options.as_of, reason)
            try:
                command = stock_commands.count(count, self.actor, for_import=True)
                result = (await self.store.submit(command)).result
            except Refusal as refusal:
                if refusal.code != "id_reused":
                    raise
                # Another request for this import got there first, and saw other levels.
                result = (await self._survey(number, [])).result
            assert result
            self._note(levels, result)

    def _preview(self, levels: Sequence[Level], survey: Survey) -> None:
        """Foretells lua/count.lua. It decides nothing, and a test holds the two together."""
        result = CountResult(0, [])
        for level, standing, line in self._lines(levels, survey):
            before = standing.on_hand or 0
            after = max(0, line.on_hand + standing.moved_since_as_of)
            if reason := _reason_to_skip(line, standing):
                result.skipped.append(Skipped(line.sku, line.location, reason, before))
            elif after != before or not standing.is_known:
                result.changed += 1
                if len(self.changes) < limits.REPORT_ENTRIES:
                    was = before if standing.is_known else None
                    self.changes.append(LevelChange(level.row, line.sku, line.location, was, after))
        self._note(levels, result)

    def _id(self, number: int) -> str:
        return f"{self.options.id}\t{number}"

    def _lines(
        self, levels: Sequence[Level], survey: Survey
    ) -> Iterator[tuple[Level, Standing, CountLine]]:
        for level, standing in zip(levels, survey.standings, strict=True):
            exists = standing.on_hand is not None
            if level.is_untouched and (exists or (standing.is_known and not level.on_hand)):
                continue
            if self.options.as_of:
                expected = None
            elif exists and level.expected is not None:
                expected = level.expected
            else:
                expected = (standing.on_hand or 0) - standing.moved
            yield level, standing, CountLine(level.sku, level.on_hand, expected, level.location)

    def _note(self, levels: Sequence[Level], result: CountResult) -> None:
        self.changed += result.changed
        rows = {(level.sku, level.location): level.row for level in levels}
        for each in result.skipped:
            message = _WHY_SKIPPED[each.reason].format(
                sku=shown(each.sku), location=shown(each.location), on_hand=each.on_hand
            )
            self.skipped.add(rows[each.sku, each.location], message)


def _reason_to_skip(
    line: CountLine, standing: Standing
) -> Literal["kit", "newer_count", "conflict"] | None:
    if standing.is_kit:
        return "kit"
    if standing.counted_since_as_of:
        return "newer_count"
    return None if line.expected_on_hand in (None, standing.on_hand or 0) else "conflict"
