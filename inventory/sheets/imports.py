"""An import: check the whole file, then apply it in chunks that each take effect once."""

import asyncio
import hashlib
import time
from contextlib import aclosing
from functools import partial
from io import BufferedIOBase
from typing import IO, cast

import msgspec

from inventory.contract import limits
from inventory.contract.fields import milliseconds
from inventory.contract.imports import ImportOptions, ImportReport
from inventory.contract.refusals import Refusal, Unavailable, invalid
from inventory.contract.requests import SetLocation
from inventory.ledger.files import imports
from inventory.ledger.files.imports import Start
from inventory.service.store import Store
from inventory.sheets.chunks import Chunks
from inventory.sheets.plan import Findings, Setting
from inventory.sheets.reader import Plan, checked
from inventory.writes import stock_commands
from inventory.writes.commands import fingerprint


async def run(
    store: Store, actor: str, file: IO[bytes], options: ImportOptions
) -> tuple[ImportReport, bool]:
    """Gives the report, and whether this call is the one that finished the import.

    Raises a refusal: `invalid_file` with the report's fields, `too_large` or `id_reused`.
    """
    start = await _start(store, file, options)
    if start.report:
        return start.report, False
    setting = Setting(start.locations, options.location, options.create_locations)
    async with checked(file, setting) as plan:
        _refuse_faults(plan.findings, options)
        if not options.dry_run:
            start = await _begin(store, options, start, plan.findings)
        chunks = Chunks(store, actor, options, start.last_movement)
        await _work_through(plan, chunks, len(start.locations))
    report = _report(options, plan.findings, chunks)
    return report, not options.dry_run and await imports.finish(store.ledger, store.id, report)


async def _start(store: Store, file: IO[bytes], options: ImportOptions) -> Start:
    """Where the store stood when this import was first sent, which may be now."""
    if file.seek(0, 2) > limits.FILE_BYTES:
        raise Refusal("too_large", f"The file is over {limits.FILE_BYTES >> 20} MiB. Split it.")
    digest = "" if options.dry_run else await asyncio.to_thread(_fingerprint, file, options)
    start, now_ms = await imports.present(store.ledger, store.id, digest)
    if (milliseconds(options.as_of) or 0) > now_ms + limits.FUTURE_MS:
        raise invalid("as_of", "in the future")
    earlier = None if options.dry_run else await imports.find(store.ledger, store.id, options.id)
    if earlier and earlier.fingerprint != digest:
        raise Refusal("id_reused", id=options.id)
    return earlier or start


def _fingerprint(file: IO[bytes], options: ImportOptions) -> str:
    file.seek(0)
    digest = hashlib.file_digest(cast(BufferedIOBase, file), "sha256")
    given = msgspec.structs.asdict(options) | {"as_of": milliseconds(options.as_of)}
    return fingerprint(file=digest.hexdigest(), **given)


def _refuse_faults(findings: Findings, options: ImportOptions) -> None:
    errors = findings.errors
    if not errors.count or (options.skip_errors and not findings.is_unreadable):
        return
    first = errors.in_order()[0]
    if findings.is_too_large:
        raise Refusal("too_large", first.message)
    more = f" There are {errors.count:,} errors in all." if errors.count > 1 else ""
    detail = f"Nothing was imported. Row {first.row}: {first.message}{more}"
    raise Refusal("invalid_file", detail, **msgspec.to_builtins(_report(options, findings)))


async def _begin(store: Store, options: ImportOptions, start: Start, findings: Findings) -> Start:
    """Uses up the id, and creates the locations."""
    first = await imports.begin(store.ledger, store.id, options.id, start, findings.rows)
    if first.fingerprint != start.fingerprint:
        raise Refusal("id_reused", id=options.id)
    if first.locations != start.locations:
        raise Unavailable("Another request began this import while the file was being checked")
    for code in findings.new_locations:
        # Ties go to the older location, so a new one serves after all that there are.
        location = SetLocation(priority=first.last_priority)
        await store.submit(stock_commands.set_location(code, location, if_absent=True))
    return first


async def _work_through(plan: Plan, chunks: Chunks, locations: int) -> None:
    findings, store, options = plan.findings, chunks.store, chunks.options
    size = min(
        limits.CHUNK_LEVELS, limits.CHUNK_RECORD_LEVELS // (locations + len(findings.new_locations))
    )
    noted_at = time.monotonic()
    async with aclosing(chunks.work(iter(partial(plan.take, size), []))) as levels_done:
        async for levels in levels_done:
            done = findings.rows * levels // findings.levels
            if not options.dry_run and time.monotonic() - noted_at > limits.PROGRESS_SECONDS:
                await imports.note_progress(store.ledger, store.id, options.id, done)
                noted_at = time.monotonic()


def _report(
    options: ImportOptions, findings: Findings, chunks: Chunks | None = None
) -> ImportReport:
    # The store's reasons come first: unlike a blank cell, they cannot be seen in the file.
    skipped = [chunks.skipped, findings.skipped] if chunks else [findings.skipped]
    listed = [note for notes in skipped for note in notes.listed][: limits.REPORT_ENTRIES]
    return ImportReport(
        id=options.id,
        dry_run=options.dry_run,
        rows=findings.rows,
        changed=chunks.changed if chunks else 0,
        skipped=sorted(listed, key=lambda note: note.row),
        errors=findings.errors.in_order(),
        warnings=findings.warnings.in_order(),
        skipped_count=sum(notes.count for notes in skipped),
        error_count=findings.errors.count,
        warning_count=findings.warnings.count,
        new_locations=findings.new_locations if chunks else [],
        changes=sorted(chunks.changes, key=lambda change: change.row) if chunks else [],
    )
