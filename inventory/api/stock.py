"""Reading stock, and adding to it."""

from inventory.api.route import Reply, created_or_replayed, route
from inventory.contract import requests
from inventory.contract.answers import Availability, Movement, Page, Stock, StockChange
from inventory.contract.refusals import Refusal
from inventory.contract.roles import FULFILMENT, READ
from inventory.core import commands
from inventory.core.keyring import Caller
from inventory.ledger import stock


@route("GET /v1/stock/{sku}", READ, ["not_found"])
async def get_stock(caller: Caller, sku: str) -> Stock:
    """Read a SKU's counts and policy."""
    found = await caller.store.stock(sku)
    if not found:
        raise _no_such(sku)
    return found


@route("POST /v1/availability", READ)
async def availability(caller: Caller, body: requests.AskAvailability) -> Availability:
    """What a reservation could take now. Advisory: it may be a moment off the ledger."""
    return await caller.store.availability(body.skus)


@route("GET /v1/movements", READ)
async def list_movements(caller: Caller, query: requests.Paging) -> Page[Movement]:
    """Every change to a count, oldest first."""
    return await stock.history(caller.store.ledger, caller.store.id, None, query)


@route("GET /v1/stock/{sku}/movements", READ, ["not_found"])
async def list_sku_movements(caller: Caller, sku: str, query: requests.Paging) -> Page[Movement]:
    """Every change to one SKU's counts, oldest first."""
    page = await stock.history(caller.store.ledger, caller.store.id, sku, query)
    if not page.items and not await stock.exists(caller.store.ledger, caller.store.id, sku):
        raise _no_such(sku)
    return page


@route("POST /v1/restocks", FULFILMENT, ["id_reused", "unknown_location"])
async def restock(caller: Caller, body: requests.Restock) -> Reply[StockChange]:
    """Add stock, and create the SKUs that are new."""
    outcome = await caller.store.submit(commands.restock(body, caller.actor))
    return created_or_replayed(outcome.created, outcome.stock_change(body.id))


def _no_such(sku: str) -> Refusal:
    return Refusal("not_found", f"The store has no SKU {sku}.")
