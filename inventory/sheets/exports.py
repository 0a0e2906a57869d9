"""A store's levels as a file that imports again with no change."""

import csv
import io
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from inventory.contract.refusals import Refusal
from inventory.ledger.files import exports
from inventory.service.store import Store
from inventory.sheets.cells import SHEET_ROWS, marked
from inventory.sheets.workbook import Workbook

# An import compares `on_hand` with `expected_on_hand` to tell which rows somebody has edited.
_HEADER = ("sku", "location", "on_hand", "reserved", "expected_on_hand")

Rows = Sequence[Sequence[str | int]]


async def as_csv(store: Store) -> AsyncGenerator[bytes, None]:
    async with aclosing(_pages(store, as_text_cells=False)) as pages:
        async for rows in pages:
            text = io.StringIO()
            csv.writer(text).writerows(rows)
            yield text.getvalue().encode()


async def as_xlsx(store: Store) -> AsyncGenerator[bytes, None]:
    async with aclosing(_pages(store, as_text_cells=True)) as pages:
        with Workbook() as book:
            async for rows in pages:
                yield book.add(rows)
        yield book.written()


async def check_fits_a_sheet(store: Store) -> None:
    if await exports.most_rows(store.ledger, store.id) >= SHEET_ROWS:
        raise Refusal("too_large", "The store has more levels than a sheet has rows. Export CSV.")


async def _pages(store: Store, *, as_text_cells: bool) -> AsyncGenerator[Rows, None]:
    def cell(name: str) -> str:
        return marked(name, is_text_cell=as_text_cells)

    yield [_HEADER]
    async with aclosing(exports.pages(store.ledger, store.id)) as pages:
        async for page in pages:
            yield [
                (cell(sku), cell(location), on_hand, reserved, on_hand)
                for sku, location, on_hand, reserved in page
            ]
