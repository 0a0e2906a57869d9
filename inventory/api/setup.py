"""Locations, SKU policies and the store's settings."""

from inventory.api.route import route
from inventory.contract import requests
from inventory.contract.answers import Location, Page, Stock, StoreSettings
from inventory.contract.roles import ADMIN, READ
from inventory.ledger.stock import catalogue
from inventory.service.keyring import Caller
from inventory.writes import stock_commands


@route("PATCH /v1/stock/{sku}", ADMIN, ["policy_conflict", "unknown_sku"])
async def set_policy(caller: Caller, sku: str, body: requests.SetPolicy) -> Stock:
    """Change some of a SKU's policy, and create the SKU if it is new."""
    outcome = await caller.store.submit(stock_commands.set_policy(sku, body))
    return outcome.stock[0].answer()


@route("GET /v1/locations", READ)
async def list_locations(caller: Caller, query: requests.Paging) -> Page[Location]:
    """The store's locations, best first."""
    locations = (await catalogue.store_record(caller.store.ledger, caller.store.id)).locations
    end = query.place + query.limit
    return Page(locations[query.place : end], str(end) if end < len(locations) else None)


@route("PUT /v1/locations/{code}", ADMIN, ["policy_conflict"])
async def set_location(caller: Caller, code: str, body: requests.SetLocation) -> Location:
    """Create a location, or change some of it. The lowest priority serves first."""
    outcome = await caller.store.submit(stock_commands.set_location(code, body))
    assert outcome.location
    return outcome.location


@route("GET /v1/store", READ)
async def get_store(caller: Caller) -> StoreSettings:
    """Read the store's settings."""
    return (await catalogue.store_record(caller.store.ledger, caller.store.id)).settings


@route("PATCH /v1/store", ADMIN)
async def set_store(caller: Caller, body: requests.SetStore) -> StoreSettings:
    """Change the limit on each customer's reserve attempts. Null removes it."""
    outcome = await caller.store.submit(stock_commands.set_store(body))
    assert outcome.settings
    return outcome.settings
