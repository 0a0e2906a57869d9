"""Finding orders, their history, and releasing one."""

from typing import get_args

from inventory.admin import forms, limits, reads
from inventory.admin.rendering import Html, redirect
from inventory.admin.routing import PageRequest, action, page
from inventory.contract.answers import Page, Reservation
from inventory.contract.fields import State
from inventory.contract.operations import Operations
from inventory.contract.refusals import Refusal
from inventory.contract.requests import Release
from inventory.ledger.orders import reservations
from inventory.writes import commands


@page("/reservations", Operations.list_reservations)
async def search(request: PageRequest) -> Html:
    if "order_id" not in request.query:
        filters = request.asked("state", "sku", "customer_id", "location", "after")
        found = await reads.newest_orders(request, limits.ROWS, **filters)
    elif await reservations.get(request.ledger, request.store.id, request.named("order_id")):
        return redirect("/reservation", **request.asked("order_id"))
    else:
        found = Page([], None)
    return request.show("reservations", found=found, states=get_args(State))


@page("/reservation", Operations.get_reservation)
async def show(request: PageRequest) -> Html:
    order = await _order(request)
    history = await reads.history(request, order_id=order.order_id)
    return request.show("reservation", order=order, history=history)


@action("/reservation/release", Operations.release, on=show)
async def release(request: PageRequest) -> Html:
    order, shown = await _order(request), forms.seen(request.sent)
    if order.state != "released" and order.version != shown.get("version"):
        raise forms.Stale("This order has changed")
    # The script checks the state again, so a payment that arrives just now is safe too.
    body = forms.checked(Release, {"if_state": shown.get("state")})
    try:
        await request.store.submit(commands.release(order.order_id, body, request.actor))
    except Refusal as refusal:
        if refusal.code in ("already_confirmed", "wrong_state"):
            raise forms.Stale("This order has changed") from None
        raise
    return redirect("/reservation", order_id=order.order_id, done="release")


async def _order(request: PageRequest) -> Reservation:
    order_id = request.named("order_id")
    if not (order := await reservations.get(request.ledger, request.store.id, order_id)):
        raise Refusal("not_found", f"There is no reservation for the order {order_id}.")
    return order.answer()
