"""Webhooks and their delivery logs."""

from inventory.api.endpoint import Reply, created_or_replayed, handles
from inventory.contract.answers import Page
from inventory.contract.operations import Webhooks
from inventory.contract.requests import Paging
from inventory.contract.webhooks import (
    CreateWebhook,
    Delivery,
    ListDeliveries,
    RotateSecret,
    Webhook,
    WebhookDeleted,
    WebhookWithSecret,
)
from inventory.ledger.subscribers.webhooks import page
from inventory.service import webhooks
from inventory.service.keyring import Caller
from inventory.service.process import Service


@handles(Webhooks.create_webhook)
async def create_webhook(
    caller: Caller, service: Service, body: CreateWebhook
) -> Reply[WebhookWithSecret]:
    return created_or_replayed(*await webhooks.create(service, caller.store.id, body))


@handles(Webhooks.list_webhooks)
async def list_webhooks(caller: Caller, query: Paging) -> Page[Webhook]:
    return await page(caller.store.ledger, caller.store.id, query)


@handles(Webhooks.get_webhook)
async def get_webhook(caller: Caller, service: Service, id: str) -> Webhook:
    return await webhooks.get(service, caller.store.id, id)


@handles(Webhooks.delete_webhook)
async def delete_webhook(caller: Caller, service: Service, id: str) -> WebhookDeleted:
    await webhooks.delete(service, caller.store.id, id)
    return WebhookDeleted()


@handles(Webhooks.test_webhook)
async def test_webhook(caller: Caller, service: Service, id: str) -> Delivery:
    return await webhooks.send_test(service, caller.store.id, id)


@handles(Webhooks.enable_webhook)
async def enable_webhook(caller: Caller, service: Service, id: str) -> Webhook:
    return await webhooks.enable(service, caller.store.id, id)


@handles(Webhooks.rotate_webhook_secret)
async def rotate_webhook_secret(
    caller: Caller, service: Service, id: str, body: RotateSecret
) -> Reply[WebhookWithSecret]:
    return created_or_replayed(*await webhooks.rotate_secret(service, caller.store.id, id, body))


@handles(Webhooks.list_deliveries)
async def list_deliveries(
    caller: Caller, service: Service, id: str, query: ListDeliveries
) -> Page[Delivery]:
    return await webhooks.delivery_log(service, caller.store.id, id, query)


@handles(Webhooks.redeliver)
async def redeliver(caller: Caller, service: Service, id: str, delivery_id: str) -> Delivery:
    return await webhooks.redeliver(service, caller.store.id, id, delivery_id)
