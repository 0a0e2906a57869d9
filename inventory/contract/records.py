"""What the engine and the ledger both hold.

A record has a name, which is its field in the store's Redis hash and how a recall asks for it.
"""

from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from inventory.contract.answers import (
    Counted,
    Lease,
    Level,
    Location,
    Policy,
    Reservation,
    ReservationLine,
    Skipped,
    Stock,
    StockChange,
    StoreSettings,
)
from inventory.contract.fields import State, optional_timestamp, timestamp
from inventory.contract.plans import ChunkResult

ORDER = "o:"
OPERATION = "p:"
STOCK = "s:"
STORE = "t:"
MOVED = "m:"


class OrderRecord(Struct, gc=False):
    """The part of an order's record that callers see."""

    order_id: str
    state: State
    version: int
    created_ms: int
    lines: list[ReservationLine]
    customer_id: str | None = None
    expires_ms: int | None = None

    def answer(self) -> Reservation:
        return Reservation(
            self.order_id,
            self.state,
            self.version,
            self.customer_id,
            timestamp(self.created_ms),
            optional_timestamp(self.expires_ms),
            self.lines,
        )


class LevelRecord(Struct, gc=False):
    on_hand: int
    reserved: int
    counted_ms: int | None = None


class StockRecord(Struct, gc=False):
    policy: Policy
    levels: dict[str, LevelRecord]
    backordered: int = 0


class StoreRecord(Struct):
    settings: StoreSettings
    locations: list[Location]
    """Best first."""


class StockReading(Struct, gc=False):
    sku: str
    record: StockRecord
    at: dict[str, int]
    """What is available at each level that has a limit."""
    available: int | None = None

    def answer(self) -> Stock:
        levels = [
            Level(
                location,
                level.on_hand,
                level.reserved,
                self.at.get(location),
                optional_timestamp(level.counted_ms),
            )
            for location, level in sorted(self.record.levels.items())
        ]
        return Stock(
            sku=self.sku,
            on_hand=sum(level.on_hand for level in levels),
            reserved=sum(level.reserved for level in levels) + self.record.backordered,
            available=self.available,
            backordered=self.record.backordered,
            locations=levels,
            **asdict(self.record.policy),
        )


class CountResult(Struct, gc=False):
    skipped: list[Skipped] = []


class Outcome(Struct, gc=False):
    """What a script decided for one request. Each script fills in its own fields."""

    refusal: dict[str, Any] | None = None
    created: bool = False
    order: OrderRecord | None = None
    stock: list[StockReading] = []
    unread: list[str] = []
    """In place of `stock`, SKUs that have too many levels for a script to answer with."""
    fence: int = 0
    expires_ms: int = 0
    released: bool = False
    result: CountResult | None = None
    imported: ChunkResult | None = None
    settings: StoreSettings | None = None
    location: Location | None = None
    attempts_left: int | None = None
    follow_up: bool = False
    """It left backorders to cover, or SKUs to review."""

    def reservation(self) -> Reservation:
        assert self.order
        return self.order.answer()

    def lease(self) -> Lease:
        return Lease(self.fence, timestamp(self.expires_ms))

    def stock_change(self, operation_id: str) -> StockChange:
        return StockChange(operation_id, [reading.answer() for reading in self.stock])

    def counted(self, operation_id: str) -> Counted:
        assert self.result
        return Counted(operation_id, self.stock_change(operation_id).items, self.result.skipped)
