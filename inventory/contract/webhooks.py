"""Webhooks and their deliveries, as callers send and see them."""

from typing import Annotated, Literal

from msgspec import Meta

from inventory.contract import limits
from inventory.contract.answers import Answer
from inventory.contract.events import ALERT_TYPES, EVENT_TYPES
from inventory.contract.fields import Id, Timestamp
from inventory.contract.requests import Paging, Request

TEST_TYPE = "webhook.test"

DeliveryState = Literal["pending", "delivered", "failed"]
# Checked by hand, so that the refusal can list the types.
_Type = Annotated[str, Meta(extra_json_schema={"enum": sorted(EVENT_TYPES)})]


class CreateWebhook(Request):
    id: Id
    url: Annotated[str, Meta(max_length=limits.URL_LENGTH)]
    types: Annotated[tuple[_Type, ...], Meta(min_length=1, max_length=limits.PAGE)] = tuple(
        sorted(ALERT_TYPES)
    )


class RotateSecret(Request):
    rotation_id: Id
    overlap_seconds: Annotated[int, Meta(ge=0, le=limits.LONGEST_OLD_SECRET_SECONDS)] = (
        limits.OLD_SECRET_SECONDS
    )


class ListDeliveries(Paging):
    state: DeliveryState | None = None


class Webhook(Answer):
    id: str
    url: str
    types: list[str]
    created_at: Timestamp
    waiting_since: Timestamp | None
    """When the oldest thing that it has yet to be sent happened."""
    lost_through: str | None
    """Events up to this id were pruned before they could be sent."""
    disabled_at: Timestamp | None
    """When its endpoint answered 410. It is sent nothing more until it is enabled."""
    old_secret_expires_at: Timestamp | None
    """Until when messages are also signed with the secret that was last replaced."""


class WebhookWithSecret(Webhook):
    secret: str


class WebhookDeleted(Answer):
    deleted: bool = True


class Delivery(Answer):
    id: str
    message_id: str
    """The `webhook-id` header."""
    event_id: str | None
    type: str
    state: DeliveryState
    attempts: int
    status: int | None
    """The HTTP status that the last attempt was answered with."""
    error: str | None
    created_at: Timestamp
    attempted_at: Timestamp | None
    next_attempt_at: Timestamp | None


class Backlog(Answer):
    waiting: int
    """Webhooks that are enabled, and have something yet to be sent."""
    oldest_seconds: float
    disabled: int
