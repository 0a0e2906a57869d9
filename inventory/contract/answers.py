"""What callers get back."""

from typing import Annotated, Any, Generic, Literal, TypeVar

from msgspec import Meta, Struct

from inventory.contract.fields import State, Timestamp

T = TypeVar("T")


class Answer(Struct, gc=False):
    pass


class Allocation(Answer):
    location: str
    quantity: int


class ReservationLine(Answer):
    sku: str
    quantity: int
    fulfilled: int = 0
    returned: int = 0
    backordered: int = 0
    allocations: tuple[Allocation, ...] = ()


class Reservation(Answer):
    order_id: str
    state: State
    version: int
    customer_id: str | None
    created_at: Timestamp
    expires_at: Timestamp | None
    lines: list[ReservationLine]


class Problem(Answer):
    """An RFC 9457 problem document. Some codes add fields, such as `shortages`."""

    type: str
    title: str
    status: int
    code: str
    detail: str


_RESERVATION_OR_PROBLEM = {
    "anyOf": [{"$ref": f"#/components/schemas/{kind.__name__}"} for kind in (Reservation, Problem)]
}


class BatchResult(Answer):
    status: int
    body: Annotated[Any, Meta(extra_json_schema=_RESERVATION_OR_PROBLEM)]


class BatchResults(Answer):
    results: list[BatchResult]


class Lease(Answer):
    fence: int
    expires_at: Timestamp


class LockReleased(Answer):
    released: bool


class Level(Answer):
    location: str
    on_hand: int
    reserved: int


class Stock(Answer):
    sku: str
    on_hand: int
    reserved: int
    available: int
    low_stock_threshold: int
    locations: list[Level]


class StockChange(Answer):
    id: str
    items: list[Stock]


class Available(Answer):
    sku: str
    available: int


class Availability(Answer):
    items: list[Available]
    unknown: list[str]


class Movement(Answer):
    id: str
    sku: str
    at: Timestamp
    kind: str
    location: str | None
    on_hand_delta: int
    reserved_delta: int
    order_id: str | None
    reason: str | None
    actor: str


class Page(Answer, Generic[T]):
    items: list[T]
    next: str | None


class Health(Answer):
    status: Literal["ok"] = "ok"
