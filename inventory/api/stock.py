"""Reading stock, and changing what is on hand."""

from inventory.api.route import Reply, created_or_replayed, route
from inventory.contract import requests
from inventory.contract.answers import Availability, Counted, Movement, Page, Stock, StockChange
from inventory.contract.refusals import Refusal
from inventory.contract.roles import ADMIN, FULFILMENT, READ
from inventory.ledger.stock import catalogue, movements
from inventory.reads import from_ledger
from inventory.service.keyring import Caller
from inventory.writes import stock_commands

_ANY_CHANGE = ("id_reused", "unknown_location", "not_stocked")


@route("GET /v1/stock", READ, ["unknown_location"])
async def list_stock(caller: Caller, query: requests.FindStock) -> Page[Stock]:
    """SKUs in order, with their counts and policies."""
    return await from_ledger.find(caller.store.ledger, caller.store.id, query)


@route("GET /v1/stock/{sku}", READ, ["not_found"])
async def get_stock(caller: Caller, sku: str) -> Stock:
    """Read a SKU's counts and policy."""
    found = await caller.store.stock(sku)
    if not found:
        raise _no_such(sku)
    return found


@route("POST /v1/availability", READ, ["unknown_location"])
async def availability(caller: Caller, body: requests.AskAvailability) -> Availability:
    """What a reservation could take now. Advisory: it may be a moment off the ledger."""
    return await caller.store.availability(body.skus, body.locations)


@route("GET /v1/movements", READ)
async def list_movements(caller: Caller, query: requests.FindMovements) -> Page[Movement]:
    """Every change to a count, oldest first."""
    return await movements.find(caller.store.ledger, caller.store.id, None, query)


@route("GET /v1/stock/{sku}/movements", READ, ["not_found"])
async def list_sku_movements(
    caller: Caller, sku: str, query: requests.FindMovements
) -> Page[Movement]:
    """Every change to one SKU's counts, oldest first."""
    page = await movements.find(caller.store.ledger, caller.store.id, sku, query)
    if not page.items and not await catalogue.is_known(caller.store.ledger, caller.store.id, sku):
        raise _no_such(sku)
    return page


@route("POST /v1/restocks", FULFILMENT, _ANY_CHANGE)
async def restock(caller: Caller, body: requests.Restock) -> Reply[StockChange]:
    """Add stock, and create the SKUs that are new."""
    outcome = await caller.store.submit(stock_commands.restock(body, caller.actor))
    return created_or_replayed(outcome.created, outcome.stock_change(body.id))


@route("POST /v1/adjustments", ADMIN, [*_ANY_CHANGE, "unknown_sku", "insufficient_on_hand"])
async def adjust(caller: Caller, body: requests.Adjust) -> Reply[StockChange]:
    """Add to or take from what is on hand, for breakage, theft or a find."""
    outcome = await caller.store.submit(stock_commands.adjust(body, caller.actor))
    return created_or_replayed(outcome.created, outcome.stock_change(body.id))


@route("POST /v1/counts", ADMIN, [*_ANY_CHANGE, "count_conflict"])
async def count(caller: Caller, body: requests.Count) -> Reply[Counted]:
    """Set what is on hand: by compare-and-set, or as it was at the time `as_of`."""
    outcome = await caller.store.submit(stock_commands.count(body, caller.actor))
    return created_or_replayed(outcome.created, outcome.counted(body.id))


@route("POST /v1/transfers", ADMIN, [*_ANY_CHANGE, "unknown_sku", "insufficient_stock"])
async def transfer(caller: Caller, body: requests.Transfer) -> Reply[StockChange]:
    """Move unreserved units between two locations."""
    outcome = await caller.store.submit(stock_commands.transfer(body, caller.actor))
    return created_or_replayed(outcome.created, outcome.stock_change(body.id))


def _no_such(sku: str) -> Refusal:
    return Refusal("not_found", f"The store has no SKU {sku}.")
