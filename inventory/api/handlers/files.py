"""Stock in and out as spreadsheets."""

from inventory.api.bodies import Upload
from inventory.api.endpoint import Reply, created_or_replayed, handles
from inventory.api.streaming import Stream
from inventory.contract.answers import Page
from inventory.contract.imports import (
    FindImports,
    ImportOptions,
    ImportProgress,
    ImportReport,
    ImportSummary,
)
from inventory.contract.operations import Files
from inventory.contract.refusals import Refusal
from inventory.ledger.access import stores
from inventory.ledger.files.imports import past, progress
from inventory.service.keyring import Caller
from inventory.sheets import exports
from inventory.sheets.importing import imports


@handles(Files.import_stock)
async def import_stock(caller: Caller, query: ImportOptions, upload: Upload) -> Reply[ImportReport]:
    async with upload as file:
        report, finished_now = await imports.run(caller.store, caller.actor, file, query)
    return created_or_replayed(finished_now, report)


@handles(Files.list_imports)
async def list_imports(caller: Caller, query: FindImports) -> Page[ImportSummary]:
    return await past(caller.store.ledger, caller.store.id, query)


@handles(Files.get_import)
async def get_import(caller: Caller, id: str) -> ImportProgress:
    found = await progress(caller.store.ledger, caller.store.id, id)
    if not found:
        raise Refusal("not_found", f"The store has no import {id}, or is still checking its file.")
    return found


@handles(Files.get_import_rows)
async def get_import_rows(caller: Caller, id: str) -> Stream:
    return Stream(await exports.rows_of_import(caller.store, id), _download("rows.csv"))


@handles(Files.export_csv)
async def export_csv(caller: Caller) -> Stream:
    await stores.ping(caller.store.ledger)  # Once the stream has begun, it is too late for a 503.
    return Stream(exports.as_csv(caller.store), _download("stock.csv"))


@handles(Files.export_xlsx)
async def export_xlsx(caller: Caller) -> Stream:
    await exports.check_fits_a_sheet(caller.store)
    return Stream(exports.as_xlsx(caller.store), _download("stock.xlsx"))


def _download(name: str) -> dict[str, str]:
    return {"content-disposition": f'attachment; filename="{name}"'}
