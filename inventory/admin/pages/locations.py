"""Where stock is kept, and in what order places serve."""

from functools import partial

from inventory.admin import editing, forms, reads
from inventory.admin.rendering import Html, redirect
from inventory.admin.visit import Visit, action, page
from inventory.contract.answers import Location
from inventory.contract.refusals import Refusal, invalid
from inventory.contract.requests import LocationFields, SetLocation
from inventory.contract.roles import ADMIN, READ
from inventory.writes import stock_commands

_FIELDS = LocationFields.__struct_fields__


@page("/locations", READ)
async def show(visit: Visit) -> Html:
    edited = await _location(visit, visit.named("code")) if "code" in visit.query else None
    return visit.show("locations", locations=await reads.locations(visit), editing=edited)


@action("/locations/add", ADMIN, on=show)
async def add(visit: Visit) -> Html:
    code, wanted = forms.named(visit.sent, "code"), _wanted(visit)
    outcome = await visit.store.submit(stock_commands.set_location(code, wanted, if_absent=True))
    if any(getattr(outcome.location, name) != getattr(wanted, name) for name in _FIELDS):
        raise invalid("code", "another location has it already")
    return redirect("/locations", done="location")


@action("/locations/edit", ADMIN, on=show)
async def edit(visit: Visit) -> Html:
    code = visit.named("code")
    command = partial(stock_commands.set_location, code)
    await editing.save(visit, _wanted(visit), partial(_location, visit, code), command)
    return redirect("/locations", done="location")


async def _location(visit: Visit, code: str) -> Location:
    for location in await reads.locations(visit):
        if location.code == code:
            return location
    raise Refusal("not_found", f"The store has no location {code}.")


def _wanted(visit: Visit) -> SetLocation:
    flags = {name: name in visit.sent for name in ("sellable", "explicit_only")}
    texts = {"priority": visit.sent.get("priority", ""), "name": visit.sent.get("name")}
    return forms.checked(SetLocation, texts | flags)
