"""What callers get back."""

from typing import Annotated, Any, Generic, Literal, TypeVar

from msgspec import UNSET, Meta, Struct, UnsetType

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
    """`available` is null when it is untracked. A kit's is the whole kits that its parts make."""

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


class Page(Answer, Generic[T]):
    items: list[T]
    next: str | None


class Health(Answer):
    status: Literal["ok"] = "ok"
