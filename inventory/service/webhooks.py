"""What can be done with a store's webhooks. Each function raises a refusal, or answers."""

import re
import secrets
import time
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

import msgspec

from inventory.contract.answers import Page
from inventory.contract.events import Message, checked_types
from inventory.contract.fields import timestamp
from inventory.contract.refusals import Refusal, invalid
from inventory.contract.webhooks import (
    TEST_TYPE,
    CreateWebhook,
    Delivery,
    ListDeliveries,
    RotateSecret,
    Webhook,
    WebhookWithSecret,
)
from inventory.events import addresses, courier
from inventory.ledger.subscribers import deliveries, webhooks
from inventory.service.process import Service
from inventory.settings import Networks


async def create(
    service: Service, store_id: int, asked: CreateWebhook
) -> tuple[bool, WebhookWithSecret]:
    """Whether it is new, and the webhook. A repeat gives the secret too: the reply may be lost."""
    types = checked_types(asked.types)
    _check_url(asked.url, service.courier.networks)
    secret = courier.new_secret()
    created = await webhooks.create(service.ledger, store_id, asked.id, asked.url, types, secret)
    stored = await _find(service, store_id, asked.id)
    if (stored.webhook.url, frozenset(stored.webhook.types)) != (asked.url, types):
        raise Refusal("id_reused", id=asked.id)
    service.webhooks_due.set()
    return created, _with_secret(stored)


async def rotate_secret(
    service: Service, store_id: int, webhook_id: str, asked: RotateSecret
) -> tuple[bool, WebhookWithSecret]:
    """Whether the rotation is new, and the webhook with the secret that it has now."""
    secret = courier.new_secret()
    rotated = await webhooks.rotate_secret(service.ledger, store_id, webhook_id, asked, secret)
    return rotated, _with_secret(await _find(service, store_id, webhook_id))


async def enable(service: Service, store_id: int, webhook_id: str) -> Webhook:
    await webhooks.enable(service.ledger, store_id, webhook_id)
    service.webhooks_due.set()
    return await get(service, store_id, webhook_id)


async def get(service: Service, store_id: int, webhook_id: str) -> Webhook:
    return (await _find(service, store_id, webhook_id)).webhook


async def delete(service: Service, store_id: int, webhook_id: str) -> None:
    if not await webhooks.remove(service.ledger, store_id, webhook_id):
        raise _no_such(webhook_id)


async def send_test(service: Service, store_id: int, webhook_id: str) -> Delivery:
    """One attempt, now, ahead of whatever is waiting. How it goes has no bearing on events."""
    stored = await _find(service, store_id, webhook_id)
    message_id = f"test_{secrets.token_hex(12)}"
    message = Message(message_id, TEST_TYPE, stored.store, timestamp(time.time_ns() // 10**6))
    parcel = deliveries.Parcel(message_id, None, TEST_TYPE, msgspec.json.encode(message))
    await service.courier.attempt(stored.webhook.url, stored.secrets, parcel)
    if not (logged := await deliveries.add(service.ledger, stored.key, [parcel])):
        raise _no_such(webhook_id)
    return logged[0]


async def delivery_log(
    service: Service, store_id: int, webhook_id: str, asked: ListDeliveries
) -> Page[Delivery]:
    stored = await _find(service, store_id, webhook_id)
    return await deliveries.page(service.ledger, stored.key, asked)


async def redeliver(service: Service, store_id: int, webhook_id: str, delivery_id: str) -> Delivery:
    stored = await _find(service, store_id, webhook_id)
    queued = None
    if re.fullmatch(r"[0-9]{1,18}", delivery_id):
        queued = await deliveries.redeliver(service.ledger, stored.key, int(delivery_id))
    if not queued:
        raise Refusal("not_found", f"The webhook {webhook_id} has no delivery {delivery_id}.")
    service.webhooks_due.set()
    return queued


async def _find(service: Service, store_id: int, webhook_id: str) -> webhooks.Stored:
    if not (stored := await webhooks.find(service.ledger, store_id, webhook_id)):
        raise _no_such(webhook_id)
    return stored


def _with_secret(stored: webhooks.Stored) -> WebhookWithSecret:
    return WebhookWithSecret(**msgspec.structs.asdict(stored.webhook), secret=stored.secrets[0])


def _no_such(webhook_id: str) -> Refusal:
    return Refusal("not_found", f"The store has no webhook {webhook_id}.")


def _check_url(url: str, networks: Networks) -> None:
    """Only a courtesy where the address is concerned: each connection is judged as it is made."""
    try:
        parts = urlsplit(url)
        well_formed = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        well_formed = False
    if not well_formed or not url.isprintable() or " " in url:
        raise invalid("url", "expected an http:// or https:// URL with no spaces")
    if parts.username is not None:
        raise invalid("url", "may not hold a user name or password; check the signature instead")
    with suppress(ValueError):  # It is a name.
        if not addresses.is_allowed(str(ip_address(parts.hostname or "")), networks):
            raise invalid("url", addresses.REFUSED)
