"""Finding orders, their history, and releasing one."""

from typing import get_args

from inventory.admin import forms, limits, reads
from inventory.admin.rendering import Html, redirect
from inventory.admin.visit import Visit, action, page
from inventory.contract.answers import Page, Reservation
from inventory.contract.fields import State
from inventory.contract.refusals import Refusal
from inventory.contract.requests import Release
from inventory.contract.roles import CHECKOUT, READ
from inventory.ledger.orders import reservations
from inventory.writes import commands


@page("/reservations", READ)
async def search(visit: Visit) -> Html:
    if "order_id" not in visit.query:
        filters = visit.asked("state", "sku", "customer_id", "location", "after")
        found = await reads.newest_orders(visit, limits.ROWS, **filters)
    elif await reservations.get(visit.ledger, visit.store.id, visit.named("order_id")):
        return redirect("/reservation", **visit.asked("order_id"))
    else:
        found = Page([], None)
    return visit.show("reservations", found=found, states=get_args(State))


@page("/reservation", READ)
async def show(visit: Visit) -> Html:
    order = await _order(visit)
    history = await reads.history(visit, order_id=order.order_id)
    return visit.show("reservation", order=order, history=history)


@action("/reservation/release", CHECKOUT, on=show)
async def release(visit: Visit) -> Html:
    order, shown = await _order(visit), forms.seen(visit.sent)
    if order.state != "released" and order.version != shown.get("version"):
        raise forms.Stale("This order has changed")
    # The script checks the state again, so a payment that arrives just now is safe too.
    body = forms.checked(Release, {"if_state": shown.get("state")})
    try:
        await visit.store.submit(commands.release(order.order_id, body, visit.actor))
    except Refusal as refusal:
        if refusal.code in ("already_confirmed", "wrong_state"):
            raise forms.Stale("This order has changed") from None
        raise
    return redirect("/reservation", order_id=order.order_id, done="release")


async def _order(visit: Visit) -> Reservation:
    order_id = visit.named("order_id")
    if not (order := await reservations.get(visit.ledger, visit.store.id, order_id)):
        raise Refusal("not_found", f"There is no reservation for the order {order_id}.")
    return order.answer()
