"""Webhooks and their delivery logs."""

from inventory.api.route import Reply, created_or_replayed, route
from inventory.contract.answers import Page
from inventory.contract.requests import Paging
from inventory.contract.roles import ADMIN
from inventory.contract.webhooks import (
    CreateWebhook,
    Delivery,
    ListDeliveries,
    Webhook,
    WebhookDeleted,
    WebhookWithSecret,
)
from inventory.ledger.subscribers.webhooks import page
from inventory.service import webhooks
from inventory.service.keyring import Caller
from inventory.service.process import Service


@route("POST /v1/webhooks", ADMIN, ["id_reused", "too_many_webhooks"])
async def create_webhook(
    caller: Caller, service: Service, body: CreateWebhook
) -> Reply[WebhookWithSecret]:
    """Send the store's events to a URL from now on. Only this answer has the signing secret."""
    return created_or_replayed(*await webhooks.create(service, caller.store.id, body))


@route("GET /v1/webhooks", ADMIN)
async def list_webhooks(caller: Caller, query: Paging) -> Page[Webhook]:
    """The store's webhooks, oldest first."""
    return await page(caller.store.ledger, caller.store.id, query)


@route("GET /v1/webhooks/{id}", ADMIN, ["not_found"])
async def get_webhook(caller: Caller, service: Service, id: str) -> Webhook:
    """Read a webhook, and how far behind it is."""
    return await webhooks.get(service, caller.store.id, id)


@route("DELETE /v1/webhooks/{id}", ADMIN, ["not_found"])
async def delete_webhook(caller: Caller, service: Service, id: str) -> WebhookDeleted:
    """Delete a webhook, with its delivery log and whatever it had yet to be sent."""
    await webhooks.delete(service, caller.store.id, id)
    return WebhookDeleted()


@route("POST /v1/webhooks/{id}/test", ADMIN, ["not_found"])
async def test_webhook(caller: Caller, service: Service, id: str) -> Delivery:
    """Send a `webhook.test` message now, once, and say how it went."""
    return await webhooks.send_test(service, caller.store.id, id)


@route("GET /v1/webhooks/{id}/deliveries", ADMIN, ["not_found"])
async def list_deliveries(
    caller: Caller, service: Service, id: str, query: ListDeliveries
) -> Page[Delivery]:
    """A webhook's delivery log, newest first."""
    return await webhooks.delivery_log(service, caller.store.id, id, query)


@route("POST /v1/webhooks/{id}/deliveries/{delivery_id}/redeliver", ADMIN, ["not_found"])
async def redeliver(caller: Caller, service: Service, id: str, delivery_id: str) -> Delivery:
    """Send a delivery's message again. A pending one is tried now, without waiting."""
    return await webhooks.redeliver(service, caller.store.id, id, delivery_id)
