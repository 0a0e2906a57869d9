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
from inventory.admin.routing import PageRequest, page, upload
from inventory.api.bodies import saved
from inventory.contract import limits
from inventory.contract.fields import timestamp
from inventory.contract.imports import CSV, XLSX, ImportOptions, ImportReport
from inventory.contract.operations import Operations
from inventory.contract.plans import Stamp
from inventory.contract.refusals import Refusal
from inventory.ledger.files.exports import stamp
from inventory.ledger.files.imports import progress
from inventory.sheets import exports
from inventory.sheets.importing import imports


@page("/import", Operations.import_stock)
async def show(request: PageRequest) -> Html:
    return request.show(
        "import", locations=await reads.locations(request), most_bytes=limits.FILE_BYTES
    )


@upload("/import/file", Operations.import_stock)
async def send(request: PageRequest) -> Html:
    """Each preview gets a new id and a stamp, which applying it then sends back, however often."""
    query = {"id": forms.Form().once, **request.query}
    if "previewed" in query:
        began = forms.checked(Stamp, query.pop("previewed").split("-"))
    else:
        began = await stamp(request.ledger, request.store.id)
    if query.get("as_of") == "now":
        query["as_of"] = timestamp(began.at_ms)
    options = forms.checked(ImportOptions, query)
    try:
        async with saved(request.http) as file:
            report, _ = await imports.run(
                request.store, request.actor, file, options, began=began, as_of_is_rounded=True
            )
    except Refusal as refusal:
        if refusal.code != "invalid_file":
            raise
        request.refusal, report = refusal, msgspec.convert(refusal.fields, ImportReport)
    to_apply = {"id": report.id, "previewed": f"{began.at_ms}-{began.last_movement}"}
    return request.show(
        "import_report",
        report=report,
        options=options,
        to_apply=to_apply | ({"as_of": options.as_of} if options.as_of else {}),
        previewed_at=timestamp(began.at_ms),
    )


@page("/import/rows.csv", Operations.get_import_rows)
async def rows(request: PageRequest) -> Html:
    return _download(await exports.rows_of_import(request.store, request.named("id")), CSV)


@page("/import/progress", Operations.get_import)
async def how_far(request: PageRequest) -> Html:
    """Null until the file has passed the check."""
    found = await progress(request.ledger, request.store.id, request.named("id"))
    return Response(found and {"done": found.done_rows, "total": found.total_rows})


@page("/stock.csv", Operations.export_csv)
async def export_csv(request: PageRequest) -> Html:
    return _download(exports.as_csv(request.store), CSV)


@page("/stock.xlsx", Operations.export_xlsx)
async def export_xlsx(request: PageRequest) -> Html:
    await exports.check_fits_a_sheet(request.store)
    return _download(exports.as_xlsx(request.store), XLSX)


def _download(chunks: AsyncGenerator[bytes, None], media_type: str) -> Html:
    async def close() -> None:  # Litestar leaves it open when the browser gives up.
        await chunks.aclose()

    headers = {"content-disposition": "attachment"}
    return Stream(chunks, media_type=media_type, headers=headers, background=BackgroundTask(close))
