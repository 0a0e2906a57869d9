"""Where stock is kept, and in what order places serve."""

from functools import partial

from inventory.admin import editing, forms, reads
from inventory.admin.rendering import Html, redirect
from inventory.admin.routing import PageRequest, action, page
from inventory.contract.answers import Location
from inventory.contract.operations import Operations
from inventory.contract.refusals import Refusal, invalid
from inventory.contract.requests import LocationFields, SetLocation
from inventory.writes import stock_commands

_FIELDS = LocationFields.__struct_fields__


@page("/locations", Operations.list_locations)
async def show(request: PageRequest) -> Html:
    edited = await _location(request, request.named("code")) if "code" in request.query else None
    return request.show("locations", locations=await reads.locations(request), editing=edited)


@action("/locations/add", Operations.set_location, on=show)
async def add(request: PageRequest) -> Html:
    code, wanted = forms.named(request.sent, "code"), _wanted(request)
    outcome = await request.store.submit(stock_commands.set_location(code, wanted, if_absent=True))
    if any(getattr(outcome.location, name) != getattr(wanted, name) for name in _FIELDS):
        raise invalid("code", "another location has it already")
    return redirect("/locations", done="location")


@action("/locations/edit", Operations.set_location, on=show)
async def edit(request: PageRequest) -> Html:
    code = request.named("code")
    command = partial(stock_commands.set_location, code)
    await editing.save(request, _wanted(request), partial(_location, request, code), command)
    return redirect("/locations", done="location")


async def _location(request: PageRequest, code: str) -> Location:
    for location in await reads.locations(request):
        if location.code == code:
            return location
    raise Refusal("not_found", f"The store has no location {code}.")


def _wanted(request: PageRequest) -> SetLocation:
    flags = {name: name in request.sent for name in ("sellable", "explicit_only")}
    texts = {"priority": request.sent.get("priority", ""), "name": request.sent.get("name")}
    return forms.checked(SetLocation, texts | flags)
