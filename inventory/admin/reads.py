"""What more than one page shows."""

from collections.abc import Sequence
from typing import NamedTuple

from inventory.admin import forms, limits
from inventory.admin.routing import PageRequest
from inventory.contract.answers import Location, Movement, Page, Reservation, Stock
from inventory.contract.requests import FindMovements, FindReservations
from inventory.ledger.orders import reservations
from inventory.ledger.stock import catalogue, movements, summaries
from inventory.reads import from_ledger


class History(NamedTuple):
    page: Page[Movement]
    key_names: dict[str, str]


async def locations(request: PageRequest) -> list[Location]:
    return (await catalogue.store_record(request.ledger, request.store.id)).locations


async def stock_of(request: PageRequest, skus: Sequence[str]) -> list[Stock]:
    readings = await from_ledger.readings(request.ledger, request.store.id, skus)
    return [reading.answer() for reading in readings]


async def newest_orders(request: PageRequest, limit: int, **filters: str) -> Page[Reservation]:
    wanted = forms.checked(FindReservations, {**filters, "limit": limit, "newest_first": True})
    return await reservations.find(request.ledger, request.store.id, wanted)


async def history(
    request: PageRequest, sku: str | None = None, order_id: str | None = None
) -> History:
    asked = {"order_id": order_id, "limit": limits.HISTORY_ROWS, "newest_first": True}
    wanted = forms.checked(FindMovements, asked | request.asked("after", "kind"))
    found = await movements.find(request.ledger, request.store.id, sku, wanted)
    actors = {movement.actor for movement in found.items}
    return History(found, await summaries.key_names(request.ledger, actors))
