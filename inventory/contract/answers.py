"""What callers get back."""

from typing import Annotated, Any, Generic, Literal, TypeVar

from msgspec import UNSET, Meta, Struct, UnsetType

from inventory.contract import limits
from inventory.contract.fields import MovementKind, State, Timestamp

T = TypeVar("T")


class Answer(Struct, gc=False):
    pass


class Allocation(Answer):
    location: str
    quantity: int


class Component(Answer):
    sku: str
    quantity: int


class ReservationLine(Answer):
    sku: str
    quantity: int
    fulfilled: int = 0
    returned: int = 0
    backordered: int = 0
    allocations: tuple[Allocation, ...] = ()
    components: list[Component] | UnsetType = UNSET
    returned_parts: list[Component] | UnsetType = UNSET
    """A kit's parts that came back, beyond the whole kits in `returned`."""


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
    """`available` is what an order that names the location could take."""

    location: str
    on_hand: int
    reserved: int
    available: int | None
    counted_at: Timestamp | None


class Policy(Answer):
    """The defaults. A SKU's record holds its threshold, and whatever else differs from these."""

    low_stock_threshold: int = limits.DEFAULT_THRESHOLD
    safety_stock: int = 0
    backorder_limit: int = 0
    max_per_customer: int | None = None
    components: list[Component] = []
    tracked: bool = True
    active: bool = True
    name: str | None = None


class Stock(Answer):
    """`available` is what an order that names no location could take now, without backorders.

    It is below zero when units are backordered or short, and null when there is no limit.
    """

    sku: str
    on_hand: int
    reserved: int
    available: int | None
    backordered: int
    low_stock_threshold: int
    safety_stock: int
    backorder_limit: int
    max_per_customer: int | None
    components: list[Component]
    tracked: bool
    active: bool
    name: str | None
    locations: list[Level]


class StockChange(Answer):
    id: str
    items: list[Stock]


class Skipped(Answer):
    sku: str
    location: str
    reason: Literal["newer_count", "conflict", "kit"]
    on_hand: int


class Counted(StockChange):
    skipped: list[Skipped]


class Location(Answer):
    code: str
    priority: int
    sellable: bool
    explicit_only: bool
    name: str | None = None


class StoreSettings(Answer):
    rate_window_seconds: int
    rate_limit: int | None = None


class Available(Answer):
    sku: str
    available: int | None


class Availability(Answer):
    items: list[Available]
    unknown: list[str]


class Movement(Answer):
    id: str
    sku: str
    at: Timestamp
    kind: MovementKind
    location: str | None
    on_hand_delta: int
    reserved_delta: int
    order_id: str | None
    reason: str | None
    actor: str
    shipped_at: Timestamp | None
    happened_at: Timestamp | None
    """The time that the request gave: `happened_at`, `shipped_at` or `as_of`."""
    already_counted: int
    """The part of the request's change that a count had already, and `on_hand_delta` leaves out."""
    operation_id: str | None


class Page(Answer, Generic[T]):
    items: list[T]
    next: str | None


class Health(Answer):
    status: Literal["ok"] = "ok"
