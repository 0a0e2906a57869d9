"""An example of each answer, parameter and refusal, for the OpenAPI document."""

from typing import Any, get_args, get_origin

from msgspec import json
from msgspec.structs import asdict, replace

from inventory.contract import answers, events, imports, webhooks
from inventory.contract.answers import Page
from inventory.contract.refusals import Refusal, invalid

_AT, _LATER = "2027-01-02T10:00:00.000Z", "2027-01-02T10:15:00.000Z"
_SKU, _ORDER_ID = "TEE-M", "1001"

PARAMETERS = {
    "order_id": _ORDER_ID,
    "sku": _SKU,
    "code": "north",
    "id": "erp",
    "delivery_id": "1",
    "types": "stock.low,stock.out",
    "q": "tee",
}

_line = answers.ReservationLine(_SKU, 2, allocations=(answers.Allocation("default", 2),))
_held = answers.Reservation(_ORDER_ID, "held", 1, "c-42", _AT, _LATER, [_line])
_gone = replace(_line, allocations=())
_grown = replace(_line, quantity=3, allocations=(answers.Allocation("default", 3),))
_paid = replace(_held, state="confirmed", version=2, expires_at=None)
_shipped = replace(_paid, state="fulfilled", version=3, lines=[replace(_gone, fulfilled=2)])
_stock = answers.Stock(
    sku=_SKU,
    on_hand=10,
    reserved=2,
    available=8,
    backordered=0,
    locations=[answers.Level("default", 10, 2, 8, None)],
    **asdict(answers.Policy()),
)
_event = events.Message("7", "stock.low", "default", _AT, sku=_SKU, stock=8, threshold=10)
_webhook = webhooks.Webhook(
    "erp", "https://erp.example.com/stock", ["stock.low"], _AT, None, None, None, None
)
_columns = [imports.ColumnUse("sku", "sku"), imports.ColumnUse("on_hand", "quantity")]
_report = imports.ImportReport("erp", False, 1, 1, [], [], [], 0, 0, 0, [], [], _columns)

TEXTS = {
    imports.CSV: "sku,on_hand\r\nTEE-M,12\r\n",
    "text/plain": "# TYPE inventory_webhooks_waiting gauge\ninventory_webhooks_waiting 0.0\n",
    events.STREAM: f"id: 7\nevent: stock.low\ndata: {json.encode(_event).decode()}\n\n",
}
_ANSWERS = (
    _held,
    _stock,
    _webhook,
    _report,
    answers.BatchResults([answers.BatchResult(201, _held)]),
    answers.Lease(1, _LATER),
    answers.LockReleased(True),
    answers.StockChange("delivery-1", [_stock]),
    answers.Counted("stocktake-1", [_stock], []),
    answers.Availability([answers.Available(_SKU, 8)], ["TEE-XXL"]),
    answers.Location("north", 1, True, False, "North warehouse"),
    answers.Movement(
        "2", _SKU, _AT, "reserve", "default", 0, 2, _ORDER_ID, None, "shop", None, None, 0, None
    ),
    answers.StoreSettings(60, 100),
    answers.Health(),
    events.Feed([_event], "7", False),
    webhooks.WebhookWithSecret(**asdict(_webhook), secret="whsec_..."),
    webhooks.WebhookDeleted(),
    webhooks.Delivery("1", "msg_7", "7", "stock.low", "delivered", 1, 204, None, _AT, _AT, None),
    imports.ImportSummary("erp", "finished", 1, 1, _AT, "key_1", 1, 0, 0),
    imports.ImportProgress("erp", "finished", 1, 1, _report),
)
_BY_TYPE: dict[object, object] = {type(each): each for each in _ANSWERS}
_ANSWERS_BY_OPERATION: dict[str, object] = {
    "confirm": _paid,
    "extend": replace(_held, version=2, expires_at="2027-01-02T10:30:00.000Z"),
    "amend": replace(_held, version=2, lines=[_grown]),
    "release": replace(_paid, state="released", lines=[_gone]),
    "fulfil": _shipped,
    "take_back": replace(_shipped, version=4, lines=[replace(_gone, fulfilled=2, returned=2)]),
    "adjust": answers.StockChange("torn-1", [_stock]),
    "transfer": answers.StockChange("van-1", [_stock]),
}

_asked = {"sku": _SKU, "requested": 2}
_REFUSED_WITH: dict[str, dict[str, Any]] = {
    "cursor_expired": {"oldest": "5000"},
    "too_many_webhooks": {"limit": 100},
    "id_reused": {"id": _ORDER_ID},
    "unknown_sku": {"skus": ["TEE-XXL"]},
    "unknown_location": {"locations": ["south"]},
    "insufficient_stock": {"shortages": [_asked | {"available": 1}]},
    "insufficient_on_hand": {"shortages": [_asked | {"available": 1, "location": "default"}]},
    "already_confirmed": {"state": "confirmed"},
    "wrong_state": {"state": "expired"},
    "version_conflict": {"version": 2},
    "not_confirmed": {"state": "held"},
    "exceeds_reserved": {"lines": [_asked | {"remaining": 1}]},
    "exceeds_fulfilled": {"lines": [_asked | {"remaining": 1}]},
    "below_fulfilled": {"lines": [_asked | {"fulfilled": 3}]},
    "not_for_sale": {"skus": [_SKU]},
    "not_stocked": {"skus": ["GIFT-SET"]},
    "purchase_limit": {"limits": [_asked | {"remaining": 1, "limit": 4}]},
    "count_conflict": {"conflicts": [{"sku": _SKU, "location": "default", "on_hand": 11}]},
    "rate_limited": {"retry_after": 12, "attempts_left": 0},
}


def answer(operation_id: str, kind: object) -> object:
    if get_origin(kind) is Page:
        return Page([_BY_TYPE[get_args(kind)[0]]], None)
    return _ANSWERS_BY_OPERATION.get(operation_id) or _BY_TYPE[get_origin(kind) or kind]


def refusal(code: str) -> Refusal:
    if code == "invalid_request":
        return invalid("colour", "not a known field")
    if code == "invalid_file":
        errors = [{"row": 2, "message": "'TEE-M': '10.55' is not a whole number.", "sku": _SKU}]
        return Refusal(code, errors=errors, error_count=1)
    return Refusal(code, **_REFUSED_WITH.get(code, {}))
