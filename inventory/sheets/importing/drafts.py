"""Makes an import's plan from its file, to preview it or to keep it."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO

import msgspec
from msgspec.structs import replace

from inventory.contract import limits
from inventory.contract.fields import DEFAULT_LOCATION
from inventory.contract.imports import ImportOptions, ImportReport
from inventory.contract.plans import ChunkResult, Outline, Step
from inventory.contract.refusals import Refusal
from inventory.ledger.files import exports, imports, plans
from inventory.ledger.files.imports import Start
from inventory.sheets.entries import Entry, Findings, Held, Setting
from inventory.sheets.importing.chunks import Chunks, overlapped
from inventory.sheets.importing.outcomes import Tally
from inventory.sheets.importing.planning import Planner
from inventory.sheets.reading.reader import Reading, checked
from inventory.writes import commands


@dataclass
class Draft:
    chunks: Chunks
    start: Start
    locations: dict[str, str | None]
    as_of_ms: int | None
    as_of_span_ms: int
    is_under_way: bool
    """It was begun by a release that kept no plans, and asked nothing of the caller."""

    async def preview(self, file: IO[bytes]) -> ImportReport:
        _, report = await self._write(file, None)
        return report

    async def keep(self, file: IO[bytes]) -> Start:
        """Uses up the id. Gives the start of whichever request with it came first."""
        store, import_id = self.chunks.store, self.chunks.options.id
        with TemporaryFile() as lines:
            outline, _ = await self._write(file, lines)
            if self.is_under_way:
                outline.changed_before = await plans.changed_before(
                    store.ledger, store.id, import_id
                )
            lines.seek(0)
            start = replace(self.start, outline=outline)
            return await imports.begin(
                store.ledger, store.id, import_id, self.chunks.actor, start, lines
            )

    async def _write(
        self, file: IO[bytes], lines: IO[bytes] | None
    ) -> tuple[Outline, ImportReport]:
        """Writes a line for each chunk, or with nowhere to write it, foretells what it would do."""
        options = self._options()
        known = {code: self.locations.get(code) for code in self.start.locations}
        async with checked(file, Setting(options, known), self._levels()) as reading:
            found = reading.findings
            outline = Outline(
                found.rows, found.entries, found.columns, found.new_locations, found.warnings
            )
            tally, planner = Tally(options, outline), await self._planner(options, found)

            async def plan(entries: list[Entry]) -> tuple[list[Step], ChunkResult | None]:
                steps = await planner.steps(entries)
                return steps, None if lines else await self.chunks.foretold(steps)

            async with aclosing(overlapped(plan, self._in_chunks(reading))) as planned:
                async for steps, result in planned:
                    tally.add(steps, result)
                    if lines:
                        lines.write(msgspec.json.encode(steps) + b"\n")
        if found.fault:
            tally.add_error(found.fault)
        _refuse_faults(report := tally.report(), found, options)
        return outline, report

    def _options(self) -> ImportOptions:
        options = self.chunks.options
        if not self.is_under_way:
            return options
        location = options.location or DEFAULT_LOCATION
        return replace(options, location=location, quantity_is="on_hand", skip_errors=True)

    async def _planner(self, options: ImportOptions, found: Findings) -> Planner:
        store = self.chunks.store
        planner = Planner(
            store,
            options,
            self.start.stamp,
            self.as_of_ms,
            self.as_of_span_ms,
            found.may_be_available,
            self.is_under_way,
        )
        if planner.needs_orders or options.as_of == "export" or self.as_of_span_ms:
            # These ask the ledger about a moment. It must first have all that was decided by then.
            await store.submit(commands.load([]))
        return planner

    async def _levels(self) -> AsyncIterator[list[Held]]:
        store = self.chunks.store
        async with aclosing(exports.pages(store.ledger, store.id, self.start.stamp)) as pages:
            async for page in pages:
                yield [(level.sku, level.location, level.on_hand) for level in page]

    async def _in_chunks(self, reading: Reading) -> AsyncIterator[list[Entry]]:
        locations = len(self.start.locations) + len(reading.findings.new_locations)
        size = min(limits.CHUNK_LEVELS, limits.CHUNK_RECORD_LEVELS // locations)
        while entries := reading.take(size):
            yield entries


def _refuse_faults(report: ImportReport, found: Findings, options: ImportOptions) -> None:
    if not report.error_count or (options.skip_errors and not found.fault):
        return
    first = report.errors[0]
    if found.is_too_large:
        raise Refusal("too_large", first.message)
    row = f"Row {first.row}: " if first.row else ""
    more = f" There are {report.error_count:,} errors in all." if report.error_count > 1 else ""
    nothing = replace(
        report, changed=0, changes=[], new_locations=[], details_changed=0, detail_changes=[]
    )
    detail = f"Nothing was imported. {row}{first.message}{more}"
    raise Refusal("invalid_file", detail, **msgspec.to_builtins(nothing))
