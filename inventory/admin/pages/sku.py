"""One SKU: where it is, who holds it, how it got there, and the forms that change it."""

from datetime import datetime
from functools import partial
from typing import get_args

from msgspec.structs import asdict

from inventory.admin import charts, editing, forms, limits, reads
from inventory.admin.rendering import Html, redirect
from inventory.admin.routing import PageRequest, action, page
from inventory.contract import requests
from inventory.contract.answers import Policy, Stock
from inventory.contract.fields import MovementKind
from inventory.contract.limits import COMPONENTS
from inventory.contract.operations import Operations
from inventory.contract.refusals import Refusal, invalid
from inventory.ledger.stock import trends
from inventory.writes import stock_commands
from inventory.writes.commands import Command


@page("/sku", Operations.get_stock)
async def show(request: PageRequest) -> Html:
    stock = await _stock(request)
    sku = stock.sku
    readings = await trends.levels(request.ledger, request.store.id, sku, limits.PLOTTED_MOVEMENTS)
    return request.show(
        "sku",
        stock=stock,
        policy={name: getattr(stock, name) for name in requests.PolicyFields.__struct_fields__},
        on_hand={level.location: level.on_hand for level in stock.locations},
        locations=await reads.locations(request),
        chart=charts.level_chart(readings, request.now) if readings else None,
        orders={
            state: await reads.newest_orders(request, limits.GLANCE_ROWS, sku=sku, state=state)
            for state in ("held", "confirmed")
        },
        history=await reads.history(request, sku=sku),
        kinds=get_args(MovementKind),
    )


@action("/sku/restock", Operations.restock, on=show)
async def restock(request: PageRequest) -> Html:
    return await receive(request, request.named("sku"))


@action("/sku/adjust", Operations.adjust, on=show)
async def adjust(request: PageRequest) -> Html:
    sku = request.named("sku")
    body = _operation(request, sku=sku, location=_location(request), **request.fields("delta"))
    command = stock_commands.adjust(forms.checked(requests.Adjust, body), request.actor)
    return await _submit(request, sku, command)


@action("/sku/count", Operations.count, on=show)
async def count(request: PageRequest) -> Html:
    sku = request.named("sku")
    line = {"sku": sku, "location": _location(request), **request.fields("on_hand")}
    shown = forms.seen(request.sent).get(line["location"], 0)
    body = _operation(request, expected_on_hand=shown, **line)
    command = stock_commands.count(forms.checked(requests.Count, body), request.actor)
    return await _submit(request, sku, command)


@action("/sku/transfer", Operations.transfer, on=show)
async def transfer(request: PageRequest) -> Html:
    sku = request.named("sku")
    body = _operation(request, sku=sku, **request.fields("quantity")) | request.fields("from", "to")
    command = stock_commands.transfer(forms.checked(requests.Transfer, body), request.actor)
    return await _submit(request, sku, command)


@action("/sku/policy", Operations.set_policy, on=show)
async def set_policy(request: PageRequest) -> Html:
    sku = request.named("sku")
    command = partial(stock_commands.set_policy, sku)
    await editing.save(request, _policy(request), partial(_stock, request), command)
    return redirect("/sku", sku=sku, done="policy")


async def receive(request: PageRequest, sku: str | None) -> Html:
    line = request.fields("quantity", "location") | ({"sku": sku} if sku else {})
    body = forms.checked(requests.Restock, _operation(request, **line))
    return await _submit(request, body.lines[0].sku, stock_commands.restock(body, request.actor))


async def _stock(request: PageRequest) -> Stock:
    sku = request.named("sku")
    if not (found := await reads.stock_of(request, [sku])):
        raise Refusal("not_found", f"The store has no SKU {sku}.")
    return found[0]


def _operation(request: PageRequest, **line: object) -> dict[str, object]:
    body: dict[str, object] = {"id": request.sent.get("once"), "lines": [line]}
    body |= request.fields("reason")
    if "happened_at" not in request.sent:
        return body
    try:
        typed = datetime.fromisoformat(request.sent["happened_at"])
    except ValueError:
        raise invalid("happened_at", "not a date and a time") from None
    return body | {"happened_at": typed.replace(tzinfo=request.zone)}


def _location(request: PageRequest) -> str:
    return forms.named(request.sent, "location")


async def _submit(request: PageRequest, sku: str, command: Command) -> Html:
    outcome = await request.store.submit(command)
    done = command.script if outcome.created else "repeat"
    if outcome.result and outcome.result.skipped:
        done = "skipped"
    return redirect("/sku", sku=sku, done=done, **request.asked("location"))


def _policy(request: PageRequest) -> requests.SetPolicy:
    sent = request.sent
    parts = [
        {"sku": sent[f"part_{row}"], "quantity": sent.get(f"quantity_{row}", 1)}
        for row in range(COMPONENTS + 1)
        if f"part_{row}" in sent
    ]
    # A box that is not ticked, and a field that is blank, are not sent.
    values = {
        name: name in sent
        if isinstance(default, bool)
        else sent.get(name, None if default is None else "")
        for name, default in asdict(Policy()).items()
    }
    return forms.checked(requests.SetPolicy, values | {"components": parts})
