"""Importing a spreadsheet, with a preview first, and exporting one.

The browser keeps the file and sends it for each step, so no worker needs to have seen the last.
"""

from collections.abc import AsyncGenerator

import msgspec
from litestar import Response
from litestar.background_tasks import BackgroundTask
from litestar.response import Stream

from inventory.admin import forms, reads
from inventory.admin.rendering import Html
from inventory.admin.visit import Visit, page, upload
from inventory.api.uploads import Upload
from inventory.contract import limits
from inventory.contract.imports import CSV, XLSX, ImportOptions, ImportReport
from inventory.contract.refusals import Refusal
from inventory.contract.roles import ADMIN
from inventory.ledger.files.imports import progress
from inventory.sheets import exports, imports


@page("/import", ADMIN)
async def show(visit: Visit) -> Html:
    return visit.show(
        "import", locations=await reads.locations(visit), most_bytes=limits.FILE_BYTES
    )


@upload("/import/file", ADMIN)
async def send(visit: Visit) -> Html:
    """Each preview gets a new id, which applying it then sends back, however often."""
    options = forms.checked(ImportOptions, {"id": forms.Form().once, **visit.query})
    body = Upload(visit.request.scope, visit.request.receive)
    try:
        async with body.saved(limits.FILE_BYTES) as file:
            report, _ = await imports.run(visit.store, visit.actor, file, options)
    except Refusal as refusal:
        if refusal.code != "invalid_file":
            raise
        visit.refusal, report = refusal, msgspec.convert(refusal.fields, ImportReport)
    return visit.show("import_report", report=report)


@page("/import/progress", ADMIN)
async def how_far(visit: Visit) -> Html:
    """Null until the file has passed the check."""
    found = await progress(visit.ledger, visit.store.id, visit.named("id"))
    return Response(found and {"done": found.done_rows, "total": found.total_rows})


@page("/stock.csv", ADMIN)
async def export_csv(visit: Visit) -> Html:
    return _download(exports.as_csv(visit.store), CSV)


@page("/stock.xlsx", ADMIN)
async def export_xlsx(visit: Visit) -> Html:
    await exports.check_fits_a_sheet(visit.store)
    return _download(exports.as_xlsx(visit.store), XLSX)


def _download(chunks: AsyncGenerator[bytes, None], media_type: str) -> Html:
    async def close() -> None:  # Litestar leaves it open when the browser gives up.
        await chunks.aclose()

    headers = {"content-disposition": "attachment"}
    return Stream(chunks, media_type=media_type, headers=headers, background=BackgroundTask(close))
