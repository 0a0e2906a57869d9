"""Finding SKUs, and stocking a new one."""

from inventory.admin import forms, limits, reads
from inventory.admin.pages import sku
from inventory.admin.rendering import Html
from inventory.admin.routing import PageRequest, action, page
from inventory.contract.answers import Page, Stock
from inventory.contract.operations import Operations
from inventory.contract.requests import FindStock
from inventory.ledger.stock import summaries
from inventory.reads import from_ledger

_FILTERS = ("low", "out", "short", "location")


@page("/stock", Operations.list_stock)
async def search(request: PageRequest) -> Html:
    asked = request.asked("q", "after", *_FILTERS)
    wanted = forms.checked(FindStock, {**asked, "limit": limits.ROWS})
    by_start = (
        wanted.q
        and not request.asked("anywhere", *_FILTERS)
        and await summaries.has_more_skus_than(
            request.ledger, request.store.id, limits.SCANNED_SKUS
        )
    )
    if wanted.q and by_start:
        found = await _starting(request, wanted.q)
    else:
        found = await from_ledger.find(request.ledger, request.store.id, wanted)
    locations = await reads.locations(request)
    return request.show("stock", found=found, by_start=by_start, locations=locations)


@action("/stock/add", Operations.restock, on=search)
async def add(request: PageRequest) -> Html:
    return await sku.receive(request, request.sent.get("sku"))


async def _starting(request: PageRequest, start: str) -> Page[Stock]:
    after = request.named("after") if "after" in request.query else ""
    cases = {start, start.upper(), start.lower(), start.title()}
    skus = await summaries.skus_starting(
        request.ledger, request.store.id, cases, after, limits.ROWS + 1
    )
    shown = skus[: limits.ROWS]
    return Page(await reads.stock_of(request, shown), shown[-1] if shown != skus else None)
