"""Imports: where each began, how far it has come, and how the levels in a chunk stand."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Text,
    cast,
    func,
    select,
    update,
)
from sqlalchemy.dialects.postgresql import insert

from inventory.contract import fields
from inventory.contract.imports import ImportProgress, ImportReport
from inventory.contract.records import OPERATION, CountResult
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.tables import (
    functions,
    imports,
    milliseconds,
    records,
    stores,
)
from inventory.ledger.stock import catalogue


class Start(msgspec.Struct):
    """The store as it was when an import was first sent."""

    fingerprint: str
    locations: list[str]
    last_priority: int
    last_movement: int
    report: ImportReport | None = None


class Standing(msgspec.Struct, array_like=True, gc=False):
    is_known: bool
    is_kit: bool
    on_hand: int | None
    """None where the level does not exist."""
    moved: int
    """Since the import began."""
    moved_since_as_of: int
    counted_since_as_of: bool


class Survey(msgspec.Struct):
    standings: list[Standing]
    result: CountResult | None
    """What the chunk did, if it has been applied."""


_START = imports.c["fingerprint", "locations", "last_priority", "last_movement", "report"]
_standings = msgspec.json.Decoder(list[Standing])


async def present(ledger: Ledger, store_id: int, fingerprint: str) -> tuple[Start, int]:
    """The start of an import that begins now, and the ledger's time."""
    query = select(stores.c.last_movement, milliseconds(functions.clock()))
    [(last_movement, now_ms)] = await ledger.query(query.where(stores.c.id == store_id))
    locations = (await catalogue.store_record(ledger, store_id)).locations
    codes = [location.code for location in locations]
    return Start(fingerprint, codes, locations[-1].priority, last_movement), now_ms


async def find(ledger: Ledger, store_id: int, import_id: str) -> Start | None:
    rows = await ledger.query(select(*_START).where(_the(store_id, import_id)))
    return _start(rows[0]) if rows else None


async def begin(ledger: Ledger, store_id: int, import_id: str, start: Start, rows: int) -> Start:
    """Gives the start of whichever request with this id came first."""
    values = msgspec.structs.asdict(start) | {"total_rows": rows}
    statement = insert(imports).values(store_id=store_id, id=import_id, **values)
    await ledger.query(statement.on_conflict_do_nothing())
    first = await find(ledger, store_id, import_id)
    assert first
    return first


async def note_progress(ledger: Ledger, store_id: int, import_id: str, done_rows: int) -> None:
    further = func.greatest(imports.c.done_rows, done_rows)
    await ledger.query(update(imports).where(_the(store_id, import_id)).values(done_rows=further))


async def finish(ledger: Ledger, store_id: int, report: ImportReport) -> bool:
    """False if another request has finished it."""
    statement = (
        update(imports)
        .where(_the(store_id, report.id), imports.c.report.is_(None))
        .values(report=msgspec.json.encode(report), done_rows=imports.c.total_rows)
    )
    return bool(await ledger.query(statement.returning(imports.c.id)))


async def progress(ledger: Ledger, store_id: int, import_id: str) -> ImportProgress | None:
    query = select(*imports.c["done_rows", "total_rows", "report"])
    for done, total, report in await ledger.query(query.where(_the(store_id, import_id))):
        return ImportProgress(
            import_id, "finished" if report else "applying", done, total, _report(report)
        )
    return None


async def survey(
    ledger: Ledger,
    store_id: int,
    chunk_id: str,
    levels: Sequence[tuple[str, str]],
    last_movement: int,
    as_of: datetime | None,
) -> Survey:
    """One snapshot, so that the chunk's own work cannot show in the levels without its result."""
    standings = functions.standings(
        cast(store_id, BigInteger),
        cast([sku for sku, _ in levels], ARRAY(Text)),
        cast([location for _, location in levels], ARRAY(Text)),
        cast(last_movement, BigInteger),
        cast(fields.milliseconds(as_of), BigInteger),
    )
    applied = select(records.c.record["result"].astext).where(
        records.c.store_id == store_id, records.c.name == f"{OPERATION}import\t{chunk_id}"
    )
    [(found, result)] = await ledger.query(select(cast(standings, Text), applied.scalar_subquery()))
    return Survey(
        _standings.decode(found), result and msgspec.json.decode(result, type=CountResult)
    )


def _the(store_id: int, import_id: str) -> ColumnElement[bool]:
    return (imports.c.store_id == store_id) & (imports.c.id == import_id)


def _start(row: Sequence[Any]) -> Start:
    fingerprint, locations, last_priority, last_movement, report = row
    return Start(fingerprint, locations, last_priority, last_movement, _report(report))


def _report(stored: bytes | None) -> ImportReport | None:
    return msgspec.json.decode(stored, type=ImportReport) if stored else None
