"""An import: check the whole file, keep the plan, and apply each chunk of it once.

The plan depends on how the store stood, so a resume goes by the one that was kept.
"""

import asyncio
import codecs
import hashlib
import time
from contextlib import aclosing
from io import BufferedIOBase, BytesIO, TextIOWrapper
from typing import IO, cast

import msgspec
from msgspec.structs import asdict

from inventory.contract import limits
from inventory.contract.fields import DEFAULT_LOCATION, Moment, milliseconds
from inventory.contract.imports import ImportOptions, ImportReport
from inventory.contract.plans import Stamp
from inventory.contract.refusals import Refusal, invalid
from inventory.contract.requests import SetLocation
from inventory.ledger.files import imports, plans
from inventory.ledger.files.imports import Start
from inventory.service.store import Store
from inventory.sheets.importing.chunks import Chunks, overlapped
from inventory.sheets.importing.drafts import Draft
from inventory.sheets.importing.outcomes import Tally
from inventory.writes import commands, stock_commands


async def run(
    store: Store,
    actor: str,
    file: IO[bytes],
    options: ImportOptions,
    *,
    began: Stamp | None = None,
    as_of_is_rounded: bool = False,
) -> tuple[ImportReport, bool]:
    """Gives the report, and whether this call is the one that finished the import.

    `began` is when its preview was made, if a row is not to overwrite what has moved since then.
    `as_of_is_rounded` when a person typed it, to the minute or the second.
    Raises a refusal: `invalid_file` with the report's fields, `too_large` or `id_reused`.
    """
    as_of_ms = _checked_as_of(options)
    if file.seek(0, 2) > limits.FILE_BYTES:
        raise Refusal("too_large", f"The file is over {limits.FILE_BYTES >> 20} MiB. Split it.")
    digest = "" if options.dry_run else await asyncio.to_thread(_fingerprint, file, options)
    start, locations = await imports.present(store.ledger, store.id, digest)
    if (as_of_ms or 0) > start.stamp.at_ms + limits.FUTURE_MS:
        raise invalid("as_of", "in the future")
    start.stamp = min(began or start.stamp, start.stamp)
    earlier = None if options.dry_run else await imports.find(store.ledger, store.id, options.id)
    start = _the_same(earlier or start, digest, options)
    if start.report:
        return start.report, False
    chunks = Chunks(store, actor, options)
    if not start.outline:
        span_ms = _span_ms(as_of_ms) if as_of_is_rounded and as_of_ms else 0
        draft = Draft(chunks, start, locations, as_of_ms, span_ms, bool(earlier))
        if options.dry_run:
            return await draft.preview(file), False
        start = _the_same(await draft.keep(file), digest, options)
    report = await _apply(chunks, start)
    return report, await imports.finish(store.ledger, store.id, report)


def _checked_as_of(options: ImportOptions) -> int | None:
    """Refuses options that do not fit, and gives the time in `as_of`, if it holds one."""
    if options.quantity_is == "received" and options.missing:
        raise invalid("missing", "a delivery is no snapshot of the stock")
    if options.as_of == "export" and options.quantity_is in ("available", "received"):
        raise invalid("as_of", "an export's figures are of what is on hand")
    try:
        TextIOWrapper(BytesIO(), codecs.lookup(options.encoding or "utf-8").name)
    except (LookupError, ValueError):
        raise invalid("encoding", "not a known one, such as windows-1252 or utf-16") from None
    if options.as_of in (None, "export"):
        return None
    try:
        return milliseconds(msgspec.convert(options.as_of, Moment))
    except msgspec.ValidationError:
        reason = "expected `export`, or a time with an offset, such as 2027-01-02T10:00:00Z"
        raise invalid("as_of", reason) from None


def _span_ms(rounded_ms: int) -> int:
    return next((span for span in (60_000, 1000) if rounded_ms % span == 0), 0)


def _fingerprint(file: IO[bytes], options: ImportOptions) -> str:
    """Stored for good. A new option must default to None, which is left out."""
    file.seek(0)
    digest = hashlib.file_digest(cast(BufferedIOBase, file), "sha256")
    given = asdict(options) | {"location": options.location or DEFAULT_LOCATION}
    if options.as_of != "export":
        given["as_of"] = _checked_as_of(options)
    return commands.fingerprint(file=digest.hexdigest(), **given)


def _the_same(start: Start, digest: str, options: ImportOptions) -> Start:
    if start.fingerprint != digest:
        raise Refusal("id_reused", id=options.id)
    return start


async def _apply(chunks: Chunks, start: Start) -> ImportReport:
    store, options, outline = chunks.store, chunks.options, start.outline
    assert outline
    for code in outline.new_locations:
        # Ties go to the older location, so a new one serves after all that there are.
        location = SetLocation(priority=start.last_priority)
        await store.submit(stock_commands.set_location(code, location, if_absent=True))
    tally, steps, noted_at = Tally(options, outline), 0, time.monotonic()
    kept = plans.chunks(store.ledger, store.id, options.id)
    async with aclosing(kept), aclosing(overlapped(chunks.applied, kept)) as applied:
        async for chunk in applied:
            tally.add(chunk.steps, chunk.result)
            steps += len(chunk.steps)
            if time.monotonic() - noted_at > limits.PROGRESS_SECONDS:
                done = outline.rows * steps // outline.steps
                await imports.note_progress(store.ledger, store.id, options.id, done)
                noted_at = time.monotonic()
    return tally.report()
