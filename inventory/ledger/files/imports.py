"""Imports: where each began, and how far it has come."""

import asyncio
from typing import IO, Any

import msgspec
from sqlalchemy import ColumnElement, func, select, update
from sqlalchemy.dialects.postgresql import insert

from inventory.contract import limits
from inventory.contract.answers import Page
from inventory.contract.fields import timestamp
from inventory.contract.imports import FindImports, ImportProgress, ImportReport, ImportSummary
from inventory.contract.plans import Outline, Stamp
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.paging import AnyRow, page_of, paged
from inventory.ledger.database.tables import imports
from inventory.ledger.files import exports, plans
from inventory.ledger.stock import catalogue

_COUNTS = ("changed", "skipped_count", "error_count")


class Start(msgspec.Struct):
    """The store as it was when an import was first sent."""

    fingerprint: str
    locations: list[str]
    last_priority: int
    stamp: Stamp
    outline: Outline | None = None
    """None until it has a plan."""
    report: ImportReport | None = None


async def present(
    ledger: Ledger, store_id: int, fingerprint: str
) -> tuple[Start, dict[str, str | None]]:
    """The start of an import that begins now, and the locations' names by code."""
    stamp = await exports.stamp(ledger, store_id)
    locations = (await catalogue.store_record(ledger, store_id)).locations
    names = {location.code: location.name for location in locations}
    return Start(fingerprint, list(names), locations[-1].priority, stamp), names


async def find(ledger: Ledger, store_id: int, import_id: str) -> Start | None:
    for row in await ledger.query(select(imports).where(_the(store_id, import_id))):
        stamp = Stamp(row.started_ms or 0, row.last_movement)
        outline = row.outline and msgspec.json.decode(row.outline, type=Outline)
        return Start(
            row.fingerprint, row.locations, row.last_priority, stamp, outline, _report(row.report)
        )
    return None


async def has_plan(ledger: Ledger, store_id: int, import_id: str) -> bool:
    planned = select(imports.c.id).where(_the(store_id, import_id), imports.c.outline.is_not(None))
    return bool(await ledger.query(planned))


async def begin(
    ledger: Ledger, store_id: int, import_id: str, actor: str, start: Start, plan: IO[bytes]
) -> Start:
    """Keeps the plan, unless another request with this id was first. Gives the first's start."""
    assert start.outline
    planned = {"outline": msgspec.json.encode(start.outline), "total_rows": start.outline.rows}
    statement = insert(imports).values(
        store_id=store_id,
        id=import_id,
        actor=actor,
        fingerprint=start.fingerprint,
        locations=start.locations,
        last_priority=start.last_priority,
        last_movement=start.stamp.last_movement,
        started_ms=start.stamp.at_ms,
        **planned,
    )
    lacks_plan = imports.c.outline.is_(None) & (imports.c.fingerprint == start.fingerprint)
    claim = statement.on_conflict_do_update(
        index_elements=["store_id", "id"], set_=planned, where=lacks_plan
    )
    async with ledger.transaction(seconds=None) as connection:
        async with asyncio.timeout(limits.SURVEY_SECONDS):
            is_first = (await connection.execute(claim.returning(imports.c.id))).first()
        if is_first:
            await plans.keep(connection, store_id, import_id, plan)
    first = await find(ledger, store_id, import_id)
    assert first
    return first


async def note_progress(ledger: Ledger, store_id: int, import_id: str, done_rows: int) -> None:
    further = func.greatest(imports.c.done_rows, done_rows)
    await ledger.query(update(imports).where(_the(store_id, import_id)).values(done_rows=further))


async def finish(ledger: Ledger, store_id: int, report: ImportReport) -> bool:
    """False if another request has finished it."""
    counts = {name: getattr(report, name) for name in _COUNTS}
    statement = (
        update(imports)
        .where(_the(store_id, report.id), imports.c.report.is_(None))
        .values(report=msgspec.json.encode(report), done_rows=imports.c.total_rows, **counts)
    )
    return bool(await ledger.query(statement.returning(imports.c.id)))


async def progress(ledger: Ledger, store_id: int, import_id: str) -> ImportProgress | None:
    query = select(*imports.c["done_rows", "total_rows", "report"])
    for done, total, report in await ledger.query(query.where(_the(store_id, import_id))):
        return ImportProgress(
            import_id, "finished" if report else "applying", done, total, _report(report)
        )
    return None


async def past(ledger: Ledger, store_id: int, wanted: FindImports) -> Page[ImportSummary]:
    columns = imports.c["number", "id", "done_rows", "total_rows", "started_ms", "actor", *_COUNTS]
    query = select(*columns).where(imports.c.store_id == store_id)
    rows = await ledger.query(page_of(query, imports.c.number, wanted))
    return paged(rows, wanted.limit, _summary)


def _summary(row: AnyRow) -> ImportSummary:
    _, import_id, done, total, started_ms, actor, *counts = row
    state: Any = "applying" if row.changed is None else "finished"
    started_at = started_ms and timestamp(started_ms)
    return ImportSummary(import_id, state, done, total, started_at, actor, *counts)


def _the(store_id: int, import_id: str) -> ColumnElement[bool]:
    return (imports.c.store_id == store_id) & (imports.c.id == import_id)


def _report(stored: bytes | None) -> ImportReport | None:
    return msgspec.json.decode(stored, type=ImportReport) if stored else None
