"""Finding SKUs, and stocking a new one."""

from inventory.admin import forms, limits, reads
from inventory.admin.pages import sku
from inventory.admin.rendering import Html
from inventory.admin.visit import Visit, action, page
from inventory.contract.answers import Page, Stock
from inventory.contract.requests import FindStock
from inventory.contract.roles import FULFILMENT, READ
from inventory.ledger.stock import summaries
from inventory.reads import from_ledger

_FILTERS = ("low", "out", "short", "location")


@page("/stock", READ)
async def search(visit: Visit) -> Html:
    asked = visit.asked("q", "after", *_FILTERS)
    wanted = forms.checked(FindStock, {**asked, "limit": limits.ROWS})
    by_start = (
        wanted.q
        and not visit.asked("anywhere", *_FILTERS)
        and await summaries.has_more_skus_than(visit.ledger, visit.store.id, limits.SCANNED_SKUS)
    )
    if wanted.q and by_start:
        found = await _starting(visit, wanted.q)
    else:
        found = await from_ledger.find(visit.ledger, visit.store.id, wanted)
    locations = await reads.locations(visit)
    return visit.show("stock", found=found, by_start=by_start, locations=locations)


@action("/stock/add", FULFILMENT, on=search)
async def add(visit: Visit) -> Html:
    return await sku.receive(visit, visit.sent.get("sku"))


async def _starting(visit: Visit, start: str) -> Page[Stock]:
    after = visit.named("after") if "after" in visit.query else ""
    cases = {start, start.upper(), start.lower(), start.title()}
    skus = await summaries.skus_starting(
        visit.ledger, visit.store.id, cases, after, limits.ROWS + 1
    )
    shown = skus[: limits.ROWS]
    return Page(await reads.stock_of(visit, shown), shown[-1] if shown != skus else None)
