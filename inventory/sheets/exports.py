"""Files that go out: a store's levels, which import again with no change, and an import's rows."""

import csv
import io
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from inventory.contract.fields import timestamp
from inventory.contract.refusals import Refusal
from inventory.ledger.files import exports, imports, plans
from inventory.service.store import Store
from inventory.sheets.cells import SHEET_ROWS, marked
from inventory.sheets.importing.outcomes import row_outcomes
from inventory.sheets.reading import own_layout
from inventory.sheets.workbook import Workbook

Rows = Sequence[Sequence[str | int]]


def as_csv(store: Store) -> AsyncGenerator[bytes, None]:
    return _csv(_levels(store, as_text_cells=False))


async def as_xlsx(store: Store) -> AsyncGenerator[bytes, None]:
    async with aclosing(_levels(store, as_text_cells=True)) as pages:
        with Workbook() as book:
            async for rows in pages:
                yield book.add(rows)
        yield book.written()


async def check_fits_a_sheet(store: Store) -> None:
    if await exports.most_rows(store.ledger, store.id) >= SHEET_ROWS:
        raise Refusal("too_large", "The store has more levels than a sheet has rows. Export CSV.")


async def rows_of_import(store: Store, import_id: str) -> AsyncGenerator[bytes, None]:
    """Gives the file's bytes. Raises `not_found` before the first of them."""
    if not await imports.has_plan(store.ledger, store.id, import_id):
        raise Refusal("not_found", f"The store keeps no rows of an import {import_id}.")
    return _csv(_fates(store, import_id))


async def _csv(pages: AsyncGenerator[Rows, None]) -> AsyncGenerator[bytes, None]:
    async with aclosing(pages):
        async for rows in pages:
            text = io.StringIO()
            csv.writer(text).writerows(rows)
            yield text.getvalue().encode()


async def _levels(store: Store, *, as_text_cells: bool) -> AsyncGenerator[Rows, None]:
    def cell(text: str) -> str:
        return text and marked(text, is_text_cell=as_text_cells)

    stamp = await exports.stamp(store.ledger, store.id)
    exported_at, last_movement = timestamp(stamp.at_ms), stamp.last_movement

    def row(level: exports.Level) -> Sequence[str | int]:
        on_hand, details = level.on_hand, (cell(level.name.strip()), level.low_stock_threshold)
        counts = cell(level.sku), cell(level.location), on_hand, level.reserved, on_hand
        return (*counts, *details, exported_at, *details, last_movement)

    yield [own_layout.HEADER]
    async with aclosing(exports.pages(store.ledger, store.id, stamp)) as pages:
        async for page in pages:
            yield [row(level) for level in page]


async def _fates(store: Store, import_id: str) -> AsyncGenerator[Rows, None]:
    yield [("row", "sku", "location", "outcome", "before", "after", "message")]
    async with aclosing(plans.chunks(store.ledger, store.id, import_id)) as chunks:
        async for chunk in chunks:
            yield [
                (
                    done.step.row or "",
                    marked(done.step.sku),
                    marked(done.step.location),
                    done.outcome,
                    "" if done.before is None or done.has("new") else done.before,
                    "" if done.after is None else done.after,
                    marked(done.message),
                )
                for done in row_outcomes(chunk.steps, chunk.result)
            ]
