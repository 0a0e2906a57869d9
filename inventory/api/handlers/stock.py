"""Reading stock, and changing what is on hand."""

from inventory.api.endpoint import Reply, created_or_replayed, handles
from inventory.contract import operations, requests
from inventory.contract.answers import Availability, Counted, Movement, Page, Stock, StockChange
from inventory.contract.refusals import Refusal
from inventory.ledger.stock import catalogue, movements
from inventory.reads import from_ledger
from inventory.service.keyring import Caller
from inventory.writes import stock_commands


@handles(operations.Stock.list_stock)
async def list_stock(caller: Caller, query: requests.FindStock) -> Page[Stock]:
    return await from_ledger.find(caller.store.ledger, caller.store.id, query)


@handles(operations.Stock.get_stock, fast=True)
async def get_stock(caller: Caller, sku: str) -> Stock:
    found = await caller.store.stock(sku)
    if not found:
        raise _no_such(sku)
    return found


@handles(operations.Stock.availability, fast=True)
async def availability(caller: Caller, body: requests.AskAvailability) -> Availability:
    return await caller.store.availability(body.skus, body.locations)


@handles(operations.Stock.list_movements)
async def list_movements(caller: Caller, query: requests.FindMovements) -> Page[Movement]:
    return await movements.find(caller.store.ledger, caller.store.id, None, query)


@handles(operations.Stock.list_sku_movements)
async def list_sku_movements(
    caller: Caller, sku: str, query: requests.FindMovements
) -> Page[Movement]:
    page = await movements.find(caller.store.ledger, caller.store.id, sku, query)
    if not page.items and not await catalogue.is_known(caller.store.ledger, caller.store.id, sku):
        raise _no_such(sku)
    return page


@handles(operations.Stock.restock, fast=True)
async def restock(caller: Caller, body: requests.Restock) -> Reply[StockChange]:
    outcome = await caller.store.submit(stock_commands.restock(body, caller.actor))
    return created_or_replayed(outcome.created, outcome.stock_change(body.id))


@handles(operations.Stock.adjust, fast=True)
async def adjust(caller: Caller, body: requests.Adjust) -> Reply[StockChange]:
    outcome = await caller.store.submit(stock_commands.adjust(body, caller.actor))
    return created_or_replayed(outcome.created, outcome.stock_change(body.id))


@handles(operations.Stock.count, fast=True)
async def count(caller: Caller, body: requests.Count) -> Reply[Counted]:
    outcome = await caller.store.submit(stock_commands.count(body, caller.actor))
    return created_or_replayed(outcome.created, outcome.counted(body.id))


@handles(operations.Stock.transfer, fast=True)
async def transfer(caller: Caller, body: requests.Transfer) -> Reply[StockChange]:
    outcome = await caller.store.submit(stock_commands.transfer(body, caller.actor))
    return created_or_replayed(outcome.created, outcome.stock_change(body.id))


def _no_such(sku: str) -> Refusal:
    return Refusal("not_found", f"The store has no SKU {sku}.")
