"""What subscribers hear, and how they ask for it."""

from collections.abc import Collection
from typing import Annotated, Generic, Literal, TypeVar, get_args

from msgspec import UNSET, Meta, Struct, UnsetType, field

from inventory.contract import limits
from inventory.contract.answers import Answer
from inventory.contract.fields import Timestamp
from inventory.contract.refusals import invalid
from inventory.contract.requests import Request

T = TypeVar("T")

AlertType = Literal["stock.low", "stock.recovered", "stock.out", "stock.back_in", "stock.short"]
EventType = Literal[
    AlertType,
    "stock.changed",
    "reservation.held",
    "reservation.confirmed",
    "reservation.amended",
    "reservation.released",
    "reservation.expired",
    "reservation.shipped",
    "reservation.returned",
]

STREAM = "text/event-stream"
ALERT_CHANNEL = "stock:alert"
ALERT_TYPES: frozenset[str] = frozenset(get_args(AlertType))
EVENT_TYPES: frozenset[str] = frozenset(get_args(EventType))

NOW = "now"
Cursor = Annotated[str, Meta(description="An event's `id`, a page's `next`, or `now`.")]


class Event(Struct, gc=False):
    id: int
    type: str
    json: bytes
    """The message, encoded once for all who hear it."""


class Message(Answer):
    """An event. Those about stock have `sku` and `stock`; those about orders, `order_id`."""

    id: str
    type: str
    store: str
    timestamp: Timestamp
    sku: str | UnsetType = UNSET
    stock: int | UnsetType | None = UNSET
    threshold: int | UnsetType = UNSET
    location: str | UnsetType = UNSET
    order_id: str | UnsetType = UNSET


class Feed(Answer, Generic[T]):
    items: list[T]
    next: str
    more: bool
    """Whether there may be events after `next` already."""


class Follow(Request):
    types: Annotated[str, Meta(description="Event types, separated by commas.")] | None = None
    after: Cursor | None = None

    def wanted(self) -> frozenset[str]:
        return EVENT_TYPES if self.types is None else checked_types(self.types.split(","))


class ListEvents(Follow):
    limit: Annotated[int, Meta(ge=1, le=limits.PAGE)] = 100


class Resume(Struct):
    last_event_id: Cursor | None = field(name="last-event-id", default=None)


def checked_types(names: Collection[str]) -> frozenset[str]:
    for name in names:
        if name not in EVENT_TYPES:
            known = ", ".join(sorted(EVENT_TYPES))
            raise invalid("types", f"{name[: limits.ID_LENGTH]!r} is not one of {known}")
    return frozenset(names)
