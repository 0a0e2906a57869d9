"""Where stock is kept, and in what order places serve."""

from msgspec.structs import asdict

from inventory.admin import forms, reads
from inventory.admin.rendering import Html, redirect
from inventory.admin.visit import Visit, action, page
from inventory.contract.answers import Location
from inventory.contract.refusals import Refusal, invalid
from inventory.contract.requests import SetLocation
from inventory.contract.roles import ADMIN, READ
from inventory.writes import stock_commands


@page("/locations", READ)
async def show(visit: Visit) -> Html:
    editing = await _location(visit, visit.named("code")) if "code" in visit.query else None
    return visit.show("locations", locations=await reads.locations(visit), editing=editing)


@action("/locations/add", ADMIN, on=show)
async def add(visit: Visit) -> Html:
    code, wanted = forms.named(visit.sent, "code"), _wanted(visit)
    await visit.store.submit(stock_commands.set_location(code, wanted, if_absent=True))
    if await _location(visit, code) != Location(code, **asdict(wanted)):
        raise invalid("code", "another location has it already")
    return redirect("/locations", done="location")


@action("/locations/edit", ADMIN, on=show)
async def edit(visit: Visit) -> Html:
    present = await _location(visit, visit.named("code"))
    kept = {name: getattr(present, name) for name in SetLocation.__struct_fields__}
    body = SetLocation(**kept | forms.edits(forms.seen(visit.sent), _wanted(visit), present))
    await visit.store.submit(stock_commands.set_location(present.code, body))
    return redirect("/locations", done="location")


async def _location(visit: Visit, code: str) -> Location:
    for location in await reads.locations(visit):
        if location.code == code:
            return location
    raise Refusal("not_found", f"The store has no location {code}.")


def _wanted(visit: Visit) -> SetLocation:
    flags = {name: name in visit.sent for name in ("sellable", "explicit_only")}
    return forms.checked(SetLocation, {**visit.fields("priority", "name"), **flags})
