"""Stock in and out as spreadsheets."""

from typing import Annotated

from inventory.api.route import Reply, Stream, created_or_replayed, route
from inventory.api.uploads import Upload
from inventory.contract import limits
from inventory.contract.imports import (
    CSV,
    XLSX,
    ImportOptions,
    ImportProgress,
    ImportReport,
)
from inventory.contract.refusals import Refusal
from inventory.contract.roles import ADMIN
from inventory.ledger.access import stores
from inventory.ledger.files.imports import progress
from inventory.service.keyring import Caller
from inventory.sheets import exports, imports

_UTF8_CSV = f"{CSV}; charset=utf-8"


@route("POST /v1/imports", ADMIN, ["invalid_file", "too_large", "id_reused"])
async def import_stock(
    caller: Caller, query: ImportOptions, upload: Annotated[Upload, CSV, XLSX]
) -> Reply[ImportReport]:
    """Set what is on hand from a CSV or .xlsx file. Sent again, it resumes."""
    async with upload.saved(limits.FILE_BYTES) as file:
        report, finished_now = await imports.run(caller.store, caller.actor, file, query)
    return created_or_replayed(finished_now, report)


@route("GET /v1/imports/{id}", ADMIN, ["not_found"])
async def get_import(caller: Caller, id: str) -> ImportProgress:
    """How far an import has come. It is not found until its file has passed the check."""
    found = await progress(caller.store.ledger, caller.store.id, id)
    if not found:
        raise Refusal("not_found", f"The store has no import {id}, or is still checking its file.")
    return found


@route("GET /v1/exports/stock.csv", ADMIN)
async def export_csv(caller: Caller) -> Annotated[Stream, _UTF8_CSV]:
    """Every level, as a file that imports again with no change."""
    await stores.ping(caller.store.ledger)  # Once the stream has begun, it is too late for a 503.
    return Stream(exports.as_csv(caller.store), _download("stock.csv"))


@route("GET /v1/exports/stock.xlsx", ADMIN, ["too_large"])
async def export_xlsx(caller: Caller) -> Annotated[Stream, XLSX]:
    """The same as a workbook, in which a spreadsheet leaves SKUs such as 01234 alone."""
    await exports.check_fits_a_sheet(caller.store)
    return Stream(exports.as_xlsx(caller.store), _download("stock.xlsx"))


def _download(name: str) -> list[tuple[bytes, bytes]]:
    disposition = f'attachment; filename="{name}"'.encode()
    return [(b"content-disposition", disposition), (b"cache-control", b"no-store")]
