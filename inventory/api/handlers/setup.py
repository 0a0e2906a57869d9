"""Locations, SKU policies and the store's settings."""

from inventory.api.endpoint import handles
from inventory.contract import requests
from inventory.contract.answers import Location, Page, Stock, StoreSettings
from inventory.contract.operations import Setup
from inventory.ledger.stock import catalogue
from inventory.service.keyring import Caller
from inventory.writes import stock_commands


@handles(Setup.set_policy)
async def set_policy(caller: Caller, sku: str, body: requests.SetPolicy) -> Stock:
    outcome = await caller.store.submit(stock_commands.set_policy(sku, body))
    return outcome.stock[0].answer()


@handles(Setup.list_locations)
async def list_locations(caller: Caller, query: requests.Paging) -> Page[Location]:
    locations = (await catalogue.store_record(caller.store.ledger, caller.store.id)).locations
    end = query.place + query.limit
    return Page(locations[query.place : end], str(end) if end < len(locations) else None)


@handles(Setup.set_location)
async def set_location(caller: Caller, code: str, body: requests.SetLocation) -> Location:
    outcome = await caller.store.submit(stock_commands.set_location(code, body))
    assert outcome.location
    return outcome.location


@handles(Setup.get_store)
async def get_store(caller: Caller) -> StoreSettings:
    return (await catalogue.store_record(caller.store.ledger, caller.store.id)).settings


@handles(Setup.set_store)
async def set_store(caller: Caller, body: requests.SetStore) -> StoreSettings:
    outcome = await caller.store.submit(stock_commands.set_store(body))
    assert outcome.settings
    return outcome.settings
