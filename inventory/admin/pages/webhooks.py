"""Webhooks and their delivery logs."""

from inventory.admin import forms, limits
from inventory.admin.rendering import Html, redirect
from inventory.admin.routing import PageRequest, action, page
from inventory.contract.events import ALERT_TYPES, EVENT_TYPES
from inventory.contract.limits import WEBHOOKS
from inventory.contract.operations import Operations
from inventory.contract.refusals import Refusal, invalid
from inventory.contract.requests import Paging
from inventory.contract.webhooks import CreateWebhook, ListDeliveries, RotateSecret
from inventory.ledger.subscribers.webhooks import page as webhooks_of
from inventory.service import webhooks


@page("/webhooks", Operations.list_webhooks)
async def every(request: PageRequest) -> Html:
    found = await webhooks_of(request.ledger, request.store.id, Paging(limit=WEBHOOKS))
    ticked = request.ticked if request.refusal else ALERT_TYPES
    types = sorted(EVENT_TYPES, key=lambda name: (name not in ALERT_TYPES, name))
    return request.show("webhooks", webhooks=found.items, types=types, ticked=ticked)


@page("/webhook", Operations.get_webhook)
async def show(request: PageRequest) -> Html:
    return await _show(request, request.named("id"))


@action("/webhooks/add", Operations.create_webhook, on=every)
async def add(request: PageRequest) -> Html:
    if not request.ticked:
        raise invalid("events", "choose at least one")
    asked = forms.checked(CreateWebhook, {**request.fields("id", "url"), "types": request.ticked})
    try:
        _, made = await webhooks.create(request.service, request.store.id, asked)
    except Refusal as refusal:
        if refusal.code == "id_reused":
            raise invalid("id", "another webhook has it already") from None
        raise
    # No redirect: the secret is shown this once, and must not pass through an address.
    return await _show(request, made.id, made.secret)


@action("/webhook/test", Operations.test_webhook, on=show)
async def send_test(request: PageRequest) -> Html:
    sent = await webhooks.send_test(request.service, request.store.id, request.named("id"))
    return redirect("/webhook", id=request.named("id"), done=f"test_{sent.state}")


@action("/webhook/enable", Operations.enable_webhook, on=show)
async def enable(request: PageRequest) -> Html:
    await webhooks.enable(request.service, request.store.id, request.named("id"))
    return redirect("/webhook", id=request.named("id"), done="enable")


@action("/webhook/rotate", Operations.rotate_webhook_secret, on=show)
async def rotate(request: PageRequest) -> Html:
    fields = {"rotation_id": forms.named(request.sent, "once"), **request.fields("overlap_seconds")}
    asked = forms.checked(RotateSecret, fields)
    _, made = await webhooks.rotate_secret(
        request.service, request.store.id, request.named("id"), asked
    )
    return await _show(request, made.id, made.secret)


@action("/webhook/redeliver", Operations.redeliver, on=show)
async def redeliver(request: PageRequest) -> Html:
    webhook_id, delivery = request.named("id"), forms.named(request.sent, "delivery")
    await webhooks.redeliver(request.service, request.store.id, webhook_id, delivery)
    return redirect("/webhook", id=webhook_id, done="redeliver")


@action("/webhook/delete", Operations.delete_webhook, on=show)
async def delete(request: PageRequest) -> Html:
    try:
        await webhooks.delete(request.service, request.store.id, request.named("id"))
    except Refusal as refusal:
        if refusal.code != "not_found":  # Otherwise it is a second click.
            raise
    return redirect("/webhooks", done="delete")


async def _show(request: PageRequest, webhook_id: str, secret: str | None = None) -> Html:
    asked = forms.checked(ListDeliveries, {**request.asked("after"), "limit": limits.ROWS})
    return request.show(
        "webhook",
        webhook=await webhooks.get(request.service, request.store.id, webhook_id),
        log=await webhooks.delivery_log(request.service, request.store.id, webhook_id, asked),
        secret=secret,
    )
