"""Webhooks and their delivery logs."""

from inventory.admin import forms, limits
from inventory.admin.rendering import Html, redirect
from inventory.admin.visit import Visit, action, page
from inventory.contract.events import ALERT_TYPES, EVENT_TYPES
from inventory.contract.limits import WEBHOOKS
from inventory.contract.refusals import Refusal, invalid
from inventory.contract.requests import Paging
from inventory.contract.roles import ADMIN
from inventory.contract.webhooks import CreateWebhook, ListDeliveries
from inventory.ledger.subscribers.webhooks import page as webhooks_of
from inventory.service import webhooks


@page("/webhooks", ADMIN)
async def every(visit: Visit) -> Html:
    found = await webhooks_of(visit.ledger, visit.store.id, Paging(limit=WEBHOOKS))
    ticked = visit.ticked if visit.refusal else ALERT_TYPES
    types = sorted(EVENT_TYPES, key=lambda name: (name not in ALERT_TYPES, name))
    return visit.show("webhooks", webhooks=found.items, types=types, ticked=ticked)


@page("/webhook", ADMIN)
async def show(visit: Visit) -> Html:
    return await _show(visit, visit.named("id"))


@action("/webhooks/add", ADMIN, on=every)
async def add(visit: Visit) -> Html:
    if not visit.ticked:
        raise invalid("events", "choose at least one")
    asked = forms.checked(CreateWebhook, {**visit.fields("id", "url"), "types": visit.ticked})
    try:
        _, made = await webhooks.create(visit.service, visit.store.id, asked)
    except Refusal as refusal:
        if refusal.code == "id_reused":
            raise invalid("id", "another webhook has it already") from None
        raise
    # No redirect: the secret is shown this once, and must not pass through an address.
    return await _show(visit, made.id, made.secret)


@action("/webhook/test", ADMIN, on=show)
async def send_test(visit: Visit) -> Html:
    sent = await webhooks.send_test(visit.service, visit.store.id, visit.named("id"))
    return redirect("/webhook", id=visit.named("id"), done=f"test_{sent.state}")


@action("/webhook/redeliver", ADMIN, on=show)
async def redeliver(visit: Visit) -> Html:
    webhook_id, delivery = visit.named("id"), forms.named(visit.sent, "delivery")
    await webhooks.redeliver(visit.service, visit.store.id, webhook_id, delivery)
    return redirect("/webhook", id=webhook_id, done="redeliver")


@action("/webhook/delete", ADMIN, on=show)
async def delete(visit: Visit) -> Html:
    try:
        await webhooks.delete(visit.service, visit.store.id, visit.named("id"))
    except Refusal as refusal:
        if refusal.code != "not_found":  # Otherwise it is a second click.
            raise
    return redirect("/webhooks", done="delete")


async def _show(visit: Visit, webhook_id: str, secret: str | None = None) -> Html:
    asked = forms.checked(ListDeliveries, {**visit.asked("after"), "limit": limits.ROWS})
    return visit.show(
        "webhook",
        webhook=await webhooks.get(visit.service, visit.store.id, webhook_id),
        log=await webhooks.delivery_log(visit.service, visit.store.id, webhook_id, asked),
        secret=secret,
    )
