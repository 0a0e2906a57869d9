"""Every operation, declared once: for the API, OpenAPI, the client and the dashboard's roles."""

# mypy: disable-error-code="empty-body"

from collections.abc import Iterator

from inventory.contract import answers, events, imports, requests, webhooks
from inventory.contract.answers import Page, Reservation, StockChange
from inventory.contract.declaring import Operation
from inventory.contract.requests import Request as Nothing
from inventory.contract.roles import ADMIN, CHECKOUT, FULFILMENT, READ

_ORDER, _WEBHOOK = "/v1/reservations/{order_id}", "/v1/webhooks/{id}"

_TAKING = "not_stocked not_for_sale purchase_limit insufficient_stock"
_RETAKING = f"not_found reservation_released {_TAKING}"
_NEW_LINES = f"unknown_location unknown_sku {_TAKING}"
_GUARDS = "not_found lock_lost locked already_fulfilled already_confirmed wrong_state"
_CHANGING = "id_reused unknown_location not_stocked"

_LINES = [{"sku": "TEE-M", "quantity": 2}]
_CART = {"order_id": "1001", "lines": _LINES, "ttl_seconds": 900, "customer_id": "c-42"}
_HOLDER = {"token": "packing-bench-7f3a9c"}
_LEASE = {**_HOLDER, "ttl_seconds": 60}


def _never(_: Nothing) -> bool:
    return False


class Checkout:
    @Operation(
        "POST /v1/reservations",
        CHECKOUT,
        requests.Reserve,
        f"reservation_expired reservation_released rate_limited id_reused {_NEW_LINES}",
        _CART,
    )
    def reserve(self) -> Reservation:
        """Hold every line of an order, or none."""

    @Operation(
        "POST /v1/batch/reservations",
        CHECKOUT,
        requests.ReserveBatch[requests.Reserve],
        example={"reservations": [_CART]},
    )
    def reserve_batch(self) -> answers.BatchResults:
        """Reserve many orders, in order. Each stands alone, and has its own status and body."""

    @Operation("GET /v1/reservations", READ, requests.FindReservations)
    def list_reservations(self) -> Page[Reservation]:
        """Reservations, oldest first. `sku` finds kit parts too; `location`, units held there."""

    @Operation(f"GET {_ORDER}", READ, Nothing, "not_found")
    def get_reservation(self, order_id: str) -> Reservation:
        """Read a reservation."""

    @Operation(
        f"POST {_ORDER}/confirm",
        CHECKOUT,
        requests.Confirm,
        f"{_RETAKING} version_conflict",
        {"expected_version": 1},
    )
    def confirm(self, order_id: str) -> Reservation:
        """Mark an order as paid. After expiry, this takes the stock again if it is there."""

    @Operation(f"POST {_ORDER}/extend", CHECKOUT, requests.Extend, _RETAKING, {"ttl_seconds": 1800})
    def extend(self, order_id: str) -> Reservation:
        """Move a hold's deadline to now + ttl, never earlier than it was."""

    @Operation(f"POST {_ORDER}/expire", CHECKOUT, requests.Expire, "not_found", {})
    def expire(self, order_id: str) -> Reservation:
        """End a hold now, as its deadline would. A later payment can still take the stock."""

    @Operation(f"POST {_ORDER}/release", CHECKOUT, requests.Release, _GUARDS, {"if_state": "held"})
    def release(self, order_id: str) -> Reservation:
        """Give back what has not shipped, for good. A paid order needs `if_state` `confirmed`."""

    @Operation(
        f"PUT {_ORDER}/lines",
        CHECKOUT | FULFILMENT,
        requests.Amend,
        f"{_GUARDS} reservation_released version_conflict below_fulfilled {_NEW_LINES}",
        {"lines": [{"sku": "TEE-M", "quantity": 3}], "expected_version": 1},
        # Without a version, a repeat could undo another caller's change.
        repeatable=lambda amend: amend.expected_version is not None,
    )
    def amend(self, order_id: str) -> Reservation:
        """Replace an order's lines, or move it. Reductions always succeed; refused, it stands."""


class Fulfilment:
    @Operation(f"POST {_ORDER}/lock", FULFILMENT, requests.Lock, "not_found locked", _LEASE)
    def lock(self, order_id: str) -> answers.Lease:
        """Take an order's lock. The holder's repeat renews it; each new lease raises `fence`."""

    @Operation(
        f"POST {_ORDER}/lock/extend", FULFILMENT, requests.ExtendLock, "not_found lock_lost", _LEASE
    )
    def extend_lock(self, order_id: str) -> answers.Lease:
        """Lengthen a lease that the token still holds."""

    @Operation(
        f"POST {_ORDER}/lock/release", FULFILMENT, requests.ReleaseLock, "not_found", _HOLDER
    )
    def release_lock(self, order_id: str) -> answers.LockReleased:
        """Free the lock, if the token holds it."""

    @Operation(
        f"POST {_ORDER}/fulfilments",
        FULFILMENT,
        requests.Fulfil,
        "not_found id_reused lock_lost locked not_confirmed unknown_location exceeds_reserved "
        "insufficient_on_hand",
        {"id": "parcel-1", "lines": _LINES, "lock_token": _HOLDER["token"]},
    )
    def fulfil(self, order_id: str) -> Reservation:
        """Ship some lines of a confirmed order, or all that remain."""

    @Operation(
        f"POST {_ORDER}/returns",
        FULFILMENT,
        requests.Return,
        f"not_found exceeds_fulfilled {_CHANGING}",
        {"id": "return-1", "lines": _LINES, "restock": True},
    )
    def take_back(self, order_id: str) -> Reservation:
        """Record a return of shipped units, and restock them unless `restock` is false."""


class Stock:
    @Operation("GET /v1/stock", READ, requests.FindStock, "unknown_location")
    def list_stock(self) -> Page[answers.Stock]:
        """SKUs in order, with their counts and policies."""

    @Operation("GET /v1/stock/{sku}", READ, Nothing, "not_found")
    def get_stock(self, sku: str) -> answers.Stock:
        """Read a SKU's counts and policy."""

    @Operation(
        "POST /v1/availability",
        READ,
        requests.AskAvailability,
        "unknown_location",
        {"skus": ["TEE-M", "TEE-XXL"]},
    )
    def availability(self) -> answers.Availability:
        """What a reservation could take now. Advisory: it may be a moment off the ledger."""

    @Operation("GET /v1/movements", READ, requests.FindMovements)
    def list_movements(self) -> Page[answers.Movement]:
        """Every change to a count, oldest first."""

    @Operation("GET /v1/stock/{sku}/movements", READ, requests.FindMovements, "not_found")
    def list_sku_movements(self, sku: str) -> Page[answers.Movement]:
        """Every change to one SKU's counts, oldest first."""

    @Operation(
        "POST /v1/restocks",
        FULFILMENT,
        requests.Restock,
        _CHANGING,
        {"id": "delivery-1", "lines": _LINES, "reason": "Purchase order 88"},
    )
    def restock(self) -> StockChange:
        """Add stock, and create the SKUs that are new."""

    @Operation(
        "POST /v1/adjustments",
        ADMIN,
        requests.Adjust,
        f"{_CHANGING} unknown_sku insufficient_on_hand",
        {"id": "torn-1", "lines": [{"sku": "TEE-M", "delta": -1}], "reason": "Torn"},
    )
    def adjust(self) -> StockChange:
        """Add to or take from what is on hand, for breakage, theft or a find."""

    @Operation(
        "POST /v1/counts",
        ADMIN,
        requests.Count,
        f"{_CHANGING} count_conflict",
        {"id": "stocktake-1", "lines": [{"sku": "TEE-M", "on_hand": 10, "expected_on_hand": 12}]},
    )
    def count(self) -> answers.Counted:
        """Set what is on hand: by compare-and-set, or as it was at the time `as_of`."""

    @Operation(
        "POST /v1/transfers",
        ADMIN,
        requests.Transfer,
        f"{_CHANGING} unknown_sku insufficient_stock",
        {"id": "van-1", "from": "north", "to": "default", "lines": _LINES},
    )
    def transfer(self) -> StockChange:
        """Move unreserved units between two locations. In Python, `from` is `source`."""


class Setup:
    @Operation(
        "PATCH /v1/stock/{sku}",
        ADMIN,
        requests.SetPolicy,
        "policy_conflict unknown_sku",
        {"low_stock_threshold": 10, "max_per_customer": None},
    )
    def set_policy(self, sku: str) -> answers.Stock:
        """Change some of a SKU's policy, and create the SKU if it is new."""

    @Operation("GET /v1/locations", READ, requests.Paging)
    def list_locations(self) -> Page[answers.Location]:
        """The store's locations, best first."""

    @Operation(
        "PUT /v1/locations/{code}", ADMIN, requests.SetLocation, "policy_conflict", {"priority": 1}
    )
    def set_location(self, code: str) -> answers.Location:
        """Create a location, or change some of it. The lowest priority serves first."""

    @Operation("GET /v1/store", READ, Nothing)
    def get_store(self) -> answers.StoreSettings:
        """Read the store's settings."""

    @Operation("PATCH /v1/store", ADMIN, requests.SetStore, example={"rate_limit": 100})
    def set_store(self) -> answers.StoreSettings:
        """Change the limit on each customer's reserve attempts. Null removes it."""


class Files:
    @Operation(
        "POST /v1/imports",
        ADMIN,
        imports.ImportOptions,
        "invalid_file too_large id_reused",
        uploads=(imports.CSV, imports.XLSX),
    )
    def import_stock(self, file: bytes) -> imports.ImportReport:
        """Set what is on hand from a CSV or .xlsx file. Sent again, it resumes."""

    @Operation("GET /v1/imports", ADMIN, imports.FindImports)
    def list_imports(self) -> Page[imports.ImportSummary]:
        """Past imports, in the order in which they began."""

    @Operation("GET /v1/imports/{id}", ADMIN, Nothing, "not_found")
    def get_import(self, id: str) -> imports.ImportProgress:
        """How far an import has come. It is not found until its file has passed the check."""

    @Operation("GET /v1/imports/{id}/rows.csv", ADMIN, Nothing, "not_found", media_type=imports.CSV)
    def get_import_rows(self, id: str) -> Iterator[bytes]:
        """What became of every row of an import."""

    @Operation("GET /v1/exports/stock.csv", ADMIN, Nothing, media_type=imports.CSV)
    def export_csv(self) -> Iterator[bytes]:
        """Every level, as a file that imports again with no change."""

    @Operation("GET /v1/exports/stock.xlsx", ADMIN, Nothing, "too_large", media_type=imports.XLSX)
    def export_xlsx(self) -> Iterator[bytes]:
        """The same as a workbook, in which a spreadsheet leaves SKUs such as 01234 alone."""


class Events:
    @Operation("GET /v1/events", READ, events.ListEvents, "cursor_expired")
    def list_events(self) -> events.Feed[events.Message]:
        """Events in commit order, by default from the oldest kept. `next` is never null."""

    @Operation(
        "GET /v1/events/stream", READ, events.Follow, "cursor_expired", media_type=events.STREAM
    )
    def stream_events(self) -> events.Message:
        """Server-sent events, from `Last-Event-ID`, or else from `after`, or else from now."""


class Webhooks:
    @Operation(
        "POST /v1/webhooks",
        ADMIN,
        webhooks.CreateWebhook,
        "id_reused too_many_webhooks",
        {"id": "erp", "url": "https://erp.example.com/stock", "types": ["stock.low"]},
    )
    def create_webhook(self) -> webhooks.WebhookWithSecret:
        """Send the store's events to a URL from now on. The answer has the signing secret."""

    @Operation("GET /v1/webhooks", ADMIN, requests.Paging)
    def list_webhooks(self) -> Page[webhooks.Webhook]:
        """The store's webhooks, oldest first."""

    @Operation(f"GET {_WEBHOOK}", ADMIN, Nothing, "not_found")
    def get_webhook(self, id: str) -> webhooks.Webhook:
        """Read a webhook, and how far behind it is."""

    @Operation(f"DELETE {_WEBHOOK}", ADMIN, Nothing, "not_found", repeatable=_never)
    def delete_webhook(self, id: str) -> webhooks.WebhookDeleted:
        """Delete a webhook, with its delivery log and whatever it had yet to be sent."""

    @Operation(f"POST {_WEBHOOK}/test", ADMIN, Nothing, "not_found", repeatable=_never)
    def test_webhook(self, id: str) -> webhooks.Delivery:
        """Send a `webhook.test` message now, once, and say how it went."""

    @Operation(f"POST {_WEBHOOK}/enable", ADMIN, Nothing, "not_found")
    def enable_webhook(self, id: str) -> webhooks.Webhook:
        """Go on sending to a webhook that a 410 disabled, from where it stopped."""

    @Operation(
        f"POST {_WEBHOOK}/rotate-secret",
        ADMIN,
        webhooks.RotateSecret,
        "not_found id_reused",
        {"rotation_id": "2027-01", "overlap_seconds": 86400},
    )
    def rotate_webhook_secret(self, id: str) -> webhooks.WebhookWithSecret:
        """Make a new signing secret. The old one signs beside it for `overlap_seconds`."""

    @Operation(f"GET {_WEBHOOK}/deliveries", ADMIN, webhooks.ListDeliveries, "not_found")
    def list_deliveries(self, id: str) -> Page[webhooks.Delivery]:
        """A webhook's delivery log, newest first."""

    @Operation(
        f"POST {_WEBHOOK}/deliveries/{{delivery_id}}/redeliver",
        ADMIN,
        Nothing,
        "not_found",
        repeatable=_never,
    )
    def redeliver(self, id: str, delivery_id: str) -> webhooks.Delivery:
        """Send a delivery's message again. A pending one is tried now, without waiting."""


class Monitoring:
    @Operation("GET /health/live", None, Nothing)
    def live(self) -> answers.Health:
        """The process is running."""

    # A 503 is the probe's answer, so a client does not try again.
    @Operation("GET /health/ready", None, Nothing, repeatable=_never)
    def ready(self) -> answers.Health:
        """Redis and Postgres both take a write."""

    @Operation("GET /metrics", READ, Nothing, media_type="text/plain; version=0.0.4")
    def get_metrics(self) -> str:
        """Metrics of all workers. They cover every store, so they need the default store's key."""


class Operations(Checkout, Fulfilment, Stock, Setup, Files, Events, Webhooks, Monitoring):
    pass


OPERATIONS = [
    each
    for subject in Operations.__bases__
    for each in vars(subject).values()
    if isinstance(each, Operation)
]
