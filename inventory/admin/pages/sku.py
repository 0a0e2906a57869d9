"""One SKU: where it is, who holds it, how it got there, and the forms that change it."""

from functools import partial
from typing import get_args

from msgspec.structs import asdict

from inventory.admin import charts, editing, forms, limits, reads
from inventory.admin.rendering import Html, redirect
from inventory.admin.visit import Visit, action, page
from inventory.contract import requests
from inventory.contract.answers import Policy, Stock
from inventory.contract.fields import DEFAULT_LOCATION, MovementKind
from inventory.contract.limits import COMPONENTS
from inventory.contract.refusals import Refusal
from inventory.contract.roles import ADMIN, FULFILMENT, READ
from inventory.ledger.stock import trends
from inventory.writes import stock_commands
from inventory.writes.commands import Command


@page("/sku", READ)
async def show(visit: Visit) -> Html:
    stock = await _stock(visit)
    sku = stock.sku
    readings = await trends.levels(visit.ledger, visit.store.id, sku, limits.PLOTTED_MOVEMENTS)
    return visit.show(
        "sku",
        stock=stock,
        policy={name: getattr(stock, name) for name in requests.PolicyFields.__struct_fields__},
        on_hand={level.location: level.on_hand for level in stock.locations},
        locations=await reads.locations(visit),
        chart=charts.level_chart(readings, visit.now) if readings else None,
        orders={
            state: await reads.newest_orders(visit, limits.GLANCE_ROWS, sku=sku, state=state)
            for state in ("held", "confirmed")
        },
        history=await reads.history(visit, sku=sku),
        kinds=get_args(MovementKind),
    )


@action("/sku/restock", FULFILMENT, on=show)
async def restock(visit: Visit) -> Html:
    return await receive(visit, visit.named("sku"))


@action("/sku/adjust", ADMIN, on=show)
async def adjust(visit: Visit) -> Html:
    sku = visit.named("sku")
    body = _operation(visit, sku=sku, **visit.fields("delta", "location"))
    command = stock_commands.adjust(forms.checked(requests.Adjust, body), visit.actor)
    return await _submit(visit, sku, command)


@action("/sku/count", ADMIN, on=show)
async def count(visit: Visit) -> Html:
    sku = visit.named("sku")
    shown = forms.seen(visit.sent).get(visit.sent.get("location", DEFAULT_LOCATION), 0)
    body = _operation(visit, sku=sku, expected_on_hand=shown, **visit.fields("on_hand", "location"))
    command = stock_commands.count(forms.checked(requests.Count, body), visit.actor)
    return await _submit(visit, sku, command)


@action("/sku/transfer", ADMIN, on=show)
async def transfer(visit: Visit) -> Html:
    sku = visit.named("sku")
    body = _operation(visit, sku=sku, **visit.fields("quantity")) | visit.fields("from", "to")
    command = stock_commands.transfer(forms.checked(requests.Transfer, body), visit.actor)
    return await _submit(visit, sku, command)


@action("/sku/policy", ADMIN, on=show)
async def set_policy(visit: Visit) -> Html:
    sku = visit.named("sku")
    command = partial(stock_commands.set_policy, sku)
    await editing.save(visit, _policy(visit), partial(_stock, visit), command)
    return redirect("/sku", sku=sku, done="policy")


async def receive(visit: Visit, sku: str | None) -> Html:
    line = visit.fields("quantity", "location") | ({"sku": sku} if sku else {})
    body = forms.checked(requests.Restock, _operation(visit, **line))
    return await _submit(visit, body.lines[0].sku, stock_commands.restock(body, visit.actor))


async def _stock(visit: Visit) -> Stock:
    sku = visit.named("sku")
    if not (found := await reads.stock_of(visit, [sku])):
        raise Refusal("not_found", f"The store has no SKU {sku}.")
    return found[0]


def _operation(visit: Visit, **line: object) -> dict[str, object]:
    return {"id": visit.sent.get("once"), "lines": [line], **visit.fields("reason")}


async def _submit(visit: Visit, sku: str, command: Command) -> Html:
    outcome = await visit.store.submit(command)
    done = command.script if outcome.created else "repeat"
    if outcome.result and outcome.result.skipped:
        done = "skipped"
    return redirect("/sku", sku=sku, done=done)


def _policy(visit: Visit) -> requests.SetPolicy:
    sent = visit.sent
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
