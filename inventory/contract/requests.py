"""What callers send."""

from typing import Annotated, Generic, TypeVar

from msgspec import UNSET, Meta, Struct, UnsetType, field

from inventory.contract import limits
from inventory.contract.fields import (
    CURSOR_PATTERN,
    DEFAULT_LOCATION,
    Id,
    LiveState,
    Moment,
    MovementKind,
    Quantity,
    State,
    Text,
    TtlSeconds,
    Units,
    Version,
)

T = TypeVar("T")
Lines = Annotated[list[T], Meta(min_length=1, max_length=limits.LINES)]
Locations = Annotated[list[Id], Meta(min_length=1, max_length=limits.LOCATIONS)]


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
    locations: Locations | None = None
    split: bool = True
    force: bool = False


class ReserveBatch(Request, Generic[T]):
    reservations: Annotated[list[T], Meta(min_length=1, max_length=limits.BATCH_ORDERS)]


class Confirm(Request):
    expected_version: Version | None = None
    force: bool = False


class Amend(Request):
    lines: Lines[Line]
    expected_version: Version | None = None
    locations: Locations | None = None
    split: bool | None = None
    customer_id: Id | None = None
    if_state: LiveState | None = None
    lock_token: Id | None = None


class Extend(Request):
    ttl_seconds: TtlSeconds


class Expire(Request):
    pass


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
    location: Id | None = None
    shipped_at: Moment | None = None


class Return(Request):
    """A line may name a part of a kit. Without `location`, goods go back where they came from."""

    id: Id
    lines: Lines[Line]
    restock: bool = True
    location: Id | None = None
    happened_at: Moment | None = None


class RestockLine(Line):
    location: Id = DEFAULT_LOCATION


class Restock(Request):
    id: Id
    lines: Lines[RestockLine]
    reason: Text | None = None
    happened_at: Moment | None = None


class AdjustLine(Request):
    sku: Id
    delta: Annotated[int, Meta(ge=-limits.QUANTITY, le=limits.QUANTITY)]
    location: Id = DEFAULT_LOCATION


class Adjust(Request):
    id: Id
    lines: Lines[AdjustLine]
    reason: Text | None = None
    happened_at: Moment | None = None


class CountLine(Request):
    """Without `as_of`, `expected_on_hand` is required. Null overrides whatever is there."""

    sku: Id
    on_hand: Units
    expected_on_hand: Units | UnsetType | None = UNSET
    location: Id = DEFAULT_LOCATION


class Count(Request):
    id: Id
    lines: Lines[CountLine]
    as_of: Moment | None = None
    reason: Text | None = None


class Transfer(Request):
    id: Id
    source: Id = field(name="from")
    to: Id
    lines: Lines[Line]
    reason: Text | None = None
    happened_at: Moment | None = None


class PolicyFields(Request):
    low_stock_threshold: Units | UnsetType = UNSET
    safety_stock: Units | UnsetType = UNSET
    backorder_limit: Units | UnsetType = UNSET
    max_per_customer: Quantity | UnsetType | None = UNSET
    components: Annotated[list[Line], Meta(max_length=limits.COMPONENTS)] | UnsetType | None = UNSET
    tracked: bool | UnsetType = UNSET
    active: bool | UnsetType = UNSET
    name: Text | UnsetType | None = UNSET


class SetPolicy(PolicyFields):
    """Fields that are left out stay as they are. Those in `expected` must have these values now."""

    expected: PolicyFields | UnsetType = UNSET


class LocationFields(Request):
    priority: Annotated[int, Meta(ge=-limits.QUANTITY, le=limits.QUANTITY)] | UnsetType = UNSET
    name: Text | UnsetType | None = UNSET
    sellable: bool | UnsetType = UNSET
    explicit_only: bool | UnsetType = UNSET


class SetLocation(LocationFields):
    """Fields that are left out stay as they are. Those in `expected` must have these values now.

    A new location needs `priority`. It is sellable, and not `explicit_only`, unless you say so.
    """

    expected: LocationFields | UnsetType = UNSET


class SetStore(Request):
    rate_limit: Annotated[int, Meta(ge=1, le=limits.RATE_LIMIT)] | UnsetType | None = UNSET
    rate_window_seconds: Annotated[int, Meta(ge=1, le=limits.RATE_WINDOW_SECONDS)] | UnsetType = (
        UNSET
    )


class AskAvailability(Request):
    skus: Annotated[list[Id], Meta(max_length=limits.AVAILABILITY_SKUS)]
    locations: Locations | None = None


PageSize = Annotated[int, Meta(ge=1, le=limits.PAGE)]


class Paging(Request):
    limit: PageSize = 100
    after: Annotated[str, Meta(pattern=CURSOR_PATTERN)] | None = None

    @property
    def place(self) -> int:
        return int(self.after or 0)


class FindMovements(Paging):
    kind: MovementKind | None = None
    order_id: Id | None = None
    newest_first: bool = False


class FindReservations(Paging):
    state: State | None = None
    sku: Id | None = None
    customer_id: Id | None = None
    location: Id | None = None
    newest_first: bool = False


class FindStock(Request):
    """`q` is any part of the SKU, in any letter case.

    With `location`, `low`, `out` and `short` judge the level there.
    """

    limit: PageSize = 100
    after: Annotated[str, Meta(max_length=8 * limits.ID_LENGTH)] | None = None
    q: Text | None = None
    low: bool | None = None
    out: bool | None = None
    short: bool | None = None
    location: Id | None = None
    active: bool | None = None
