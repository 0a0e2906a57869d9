"""What callers send."""

from typing import Annotated, Generic, TypeVar

from msgspec import Meta, Struct

from inventory.contract import limits
from inventory.contract.fields import (
    DEFAULT_LOCATION,
    Id,
    LiveState,
    Quantity,
    Text,
    TtlSeconds,
    Version,
)

T = TypeVar("T")
Lines = Annotated[list[T], Meta(min_length=1, max_length=limits.LINES)]


class Request(Struct, forbid_unknown_fields=True, gc=False):
    pass


class Line(Request):
    sku: Id
    quantity: Quantity


class Reserve(Request):
    order_id: Id
    lines: Lines[Line]
    ttl_seconds: TtlSeconds = 900
    customer_id: Id | None = None
    confirm: bool = False


class ReserveBatch(Request, Generic[T]):
    reservations: Annotated[list[T], Meta(min_length=1, max_length=limits.BATCH_ORDERS)]


class Confirm(Request):
    expected_version: Version | None = None


class Extend(Request):
    ttl_seconds: TtlSeconds


class Release(Request):
    if_state: LiveState | None = None
    lock_token: Id | None = None


class Lock(Request):
    token: Id
    ttl_seconds: TtlSeconds = 30


class ExtendLock(Request):
    token: Id
    ttl_seconds: TtlSeconds


class ReleaseLock(Request):
    token: Id


class Fulfil(Request):
    id: Id
    lines: Lines[Line] | None = None
    lock_token: Id | None = None


class RestockLine(Line):
    location: Id = DEFAULT_LOCATION


class Restock(Request):
    id: Id
    lines: Lines[RestockLine]
    reason: Text | None = None


class AskAvailability(Request):
    skus: Annotated[list[Id], Meta(max_length=limits.AVAILABILITY_SKUS)]


class Paging(Request):
    limit: Annotated[int, Meta(ge=1, le=limits.PAGE)] = 100
    after: Annotated[int, Meta(ge=0, le=2**53)] = 0
