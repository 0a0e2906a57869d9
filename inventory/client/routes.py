"""The service's routes, each under its operation id."""

import msgspec

from inventory.client import errors
from inventory.client.operation import Download, Each, Operation, Upload, json, with_file, with_id
from inventory.contract import answers, events, imports, requests, webhooks
from inventory.contract.answers import Page, Reservation
from inventory.contract.problems import ProblemDetails
from inventory.contract.requests import Request as Nothing

_ORDER = "/v1/reservations/{order_id}"
_WEBHOOK = "/v1/webhooks/{id}"

_reservation = json(Reservation)
_stock = json(answers.Stock)
_change = json(answers.StockChange)
_movements = json(Page[answers.Movement])
_lease = json(answers.Lease)
_delivery = json(webhooks.Delivery)
_batch = json(answers.BatchResults)


def _each_order(content: bytes) -> list[Reservation | errors.Refused]:
    return [
        msgspec.convert(result.body, Reservation)
        if result.status < 400
        else errors.refused(msgspec.convert(result.body, ProblemDetails))
        for result in _batch(content).results
    ]


def _never(_: Nothing) -> bool:
    return False


def _if_versioned(amend: requests.Amend) -> bool:
    """Without a version, a repeat could undo another caller's change."""
    return amend.expected_version is not None


class Routes:
    reserve = Operation("POST /v1/reservations", requests.Reserve, _reservation)
    """Hold every line of an order, or none."""
    reserve_batch = Operation(
        "POST /v1/batch/reservations", requests.ReserveBatch[requests.Reserve], _each_order
    )
    """Gives each order's reservation or refusal, in order."""
    get_reservation = with_id(Operation(f"GET {_ORDER}", Nothing, _reservation))
    list_reservations = Operation(
        "GET /v1/reservations", requests.FindReservations, json(Page[Reservation])
    )
    iter_reservations = Each(list_reservations)
    confirm = with_id(Operation(f"POST {_ORDER}/confirm", requests.Confirm, _reservation))
    extend = with_id(Operation(f"POST {_ORDER}/extend", requests.Extend, _reservation))
    amend = with_id(Operation(f"PUT {_ORDER}/lines", requests.Amend, _reservation, _if_versioned))
    expire = with_id(Operation(f"POST {_ORDER}/expire", requests.Expire, _reservation))
    release = with_id(Operation(f"POST {_ORDER}/release", requests.Release, _reservation))

    lock = with_id(Operation(f"POST {_ORDER}/lock", requests.Lock, _lease))
    extend_lock = with_id(Operation(f"POST {_ORDER}/lock/extend", requests.ExtendLock, _lease))
    release_lock = with_id(
        Operation(f"POST {_ORDER}/lock/release", requests.ReleaseLock, json(answers.LockReleased))
    )
    fulfil = with_id(Operation(f"POST {_ORDER}/fulfilments", requests.Fulfil, _reservation))
    take_back = with_id(Operation(f"POST {_ORDER}/returns", requests.Return, _reservation))
    """Record a return."""

    get_stock = with_id(Operation("GET /v1/stock/{sku}", Nothing, _stock))
    list_stock = Operation("GET /v1/stock", requests.FindStock, json(Page[answers.Stock]))
    iter_stock = Each(list_stock)
    availability = Operation(
        "POST /v1/availability", requests.AskAvailability, json(answers.Availability)
    )
    list_movements = Operation("GET /v1/movements", requests.FindMovements, _movements)
    iter_movements = Each(list_movements)
    list_sku_movements = with_id(
        Operation("GET /v1/stock/{sku}/movements", requests.FindMovements, _movements)
    )
    iter_sku_movements = Each(list_sku_movements)
    restock = Operation("POST /v1/restocks", requests.Restock, _change)
    adjust = Operation("POST /v1/adjustments", requests.Adjust, _change)
    count = Operation("POST /v1/counts", requests.Count, json(answers.Counted))
    transfer = Operation("POST /v1/transfers", requests.Transfer, _change)
    """The route's `from` is `source` here."""

    set_policy = with_id(Operation("PATCH /v1/stock/{sku}", requests.SetPolicy, _stock))
    list_locations = Operation("GET /v1/locations", requests.Paging, json(Page[answers.Location]))
    iter_locations = Each(list_locations)
    set_location = with_id(
        Operation("PUT /v1/locations/{code}", requests.SetLocation, json(answers.Location))
    )
    get_store = Operation("GET /v1/store", Nothing, json(answers.StoreSettings))
    set_store = Operation("PATCH /v1/store", requests.SetStore, json(answers.StoreSettings))

    import_stock = with_file(
        Upload("POST /v1/imports", imports.ImportOptions, json(imports.ImportReport))
    )
    """Takes the bytes of a CSV or .xlsx file. Sent again with the same id, it resumes."""
    get_import = with_id(Operation("GET /v1/imports/{id}", Nothing, json(imports.ImportProgress)))
    export_csv = Download("GET /v1/exports/stock.csv", imports.CSV)
    export_xlsx = Download("GET /v1/exports/stock.xlsx", imports.XLSX)

    list_events = Operation("GET /v1/events", events.ListEvents, json(events.Feed[events.Message]))

    create_webhook = Operation(
        "POST /v1/webhooks", webhooks.CreateWebhook, json(webhooks.WebhookWithSecret)
    )
    get_webhook = with_id(Operation(f"GET {_WEBHOOK}", Nothing, json(webhooks.Webhook)))
    list_webhooks = Operation("GET /v1/webhooks", requests.Paging, json(Page[webhooks.Webhook]))
    iter_webhooks = Each(list_webhooks)
    delete_webhook = with_id(
        Operation(f"DELETE {_WEBHOOK}", Nothing, json(webhooks.WebhookDeleted), _never)
    )
    test_webhook = with_id(Operation(f"POST {_WEBHOOK}/test", Nothing, _delivery, _never))
    list_deliveries = with_id(
        Operation(
            f"GET {_WEBHOOK}/deliveries", webhooks.ListDeliveries, json(Page[webhooks.Delivery])
        )
    )
    iter_deliveries = Each(list_deliveries)
    redeliver = with_id(
        with_id(
            Operation(
                f"POST {_WEBHOOK}/deliveries/{{delivery_id}}/redeliver", Nothing, _delivery, _never
            )
        )
    )

    get_metrics = Operation("GET /metrics", Nothing, bytes.decode)
    """In Prometheus's text format."""
    live = Operation("GET /health/live", Nothing, json(answers.Health))
    ready = Operation("GET /health/ready", Nothing, json(answers.Health), _never)
    """Raises `Unavailable` at once, since that is the probe's answer."""
