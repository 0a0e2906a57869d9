"""A shop trades under the first release's own code, and then upgrades."""

import asyncio
from collections import Counter
from datetime import datetime
from itertools import chain
from types import SimpleNamespace

import asyncpg
import pytest

from tests.operations import old_trade
from tests.operations.old_release import OldDeployment, unpack
from tests.support.process import Deployment, new_database, until
from tests.support.shop import lines, ok, part_of, refusal

ORDERS = "/v1/reservations"
LISTS = [
    *("/v1/stock?limit=1000", "/v1/movements?limit=1000", "/v1/locations", "/v1/store"),
    *(f"{ORDERS}?{query}" for query in ("", "sku=A", "location=north", "customer_id=ann")),
    *(f"{ORDERS}?state=released&sku=KIT", f"{ORDERS}?limit=3", f"{ORDERS}?limit=3&after=3"),
    *("/v1/movements?kind=fulfil", "/v1/movements?order_id=rerouted", "/v1/stock?q=kit"),
]
REDEFINED = {"HIDDEN": 2, "SHOP-ONLY": 0, "RETIRED": 0, "KEPT": 0, "OLD-KIT": 0}
PAID_AT = """
SELECT to_timestamp((record::json ->> 'confirmed_ms')::bigint / 1000.0)
FROM inventory.reservations WHERE order_id = 'unshipped'
"""
KITS = "KIT", "OLD-KIT", "PAIR", "D-PAIR"


def send(http, requests):
    sent = []
    for method, path, body in requests:
        ok(http.request(method, path, json=body))
        sent.append((method, path, body))
    return sent


def read(http):
    return {path: ok(http.get(path)) for path in LISTS}


@pytest.fixture(scope="module")
async def shop(urls, tmp_path_factory):
    folder, urls = unpack(tmp_path_factory.mktemp("old")), await new_database(urls)
    database, shop = await asyncpg.connect(urls.database), SimpleNamespace()
    with OldDeployment.on(urls, folder) as old:
        http = old.serve().http
        parts = (
            old_trade.setting_up,
            old_trade.figures,
            old_trade.shipments,
            old_trade.cancellations,
        )
        shop.sent = send(http, chain.from_iterable(part() for part in parts))
        await database.execute("DELETE FROM inventory.events")  # As pruning does.
        shop.sent += send(http, old_trade.amended_and_cancelled("remembered"))
        shop.sent += send(http, old_trade.paid_later("unshipped"))
        ok(http.post("/v1/imports?id=may", content=b"sku,on_hand\nIMPORTED,40\n"))
        shop.before, shop.events = read(http), ok(http.get("/v1/events"))["items"]
    with Deployment.on(urls, tmp_path_factory.mktemp("new")) as new:
        shop.http = new.serve().http
        reviewed = "SELECT NOT settings ? 'review' FROM inventory.stores"
        await until(lambda: database.fetchval(reviewed))
        shop.paid_at = await database.fetchval(PAID_AT)
        await database.close()
        shop.after, shop.feed = read(shop.http), ok(shop.http.get("/v1/events"))["items"]
        shop.marked = {
            query: {item["sku"] for item in ok(shop.http.get(f"/v1/stock?{query}"))["items"]}
            for query in ("low=true", "out=true", "low=true&location=north")
        }
        assert new.run("verify").returncode == 0
        yield shop
        assert (await asyncio.to_thread(new.run, "verify")).returncode == 0


def shelved(shop, order_id, action, **body):
    """What the request put on each shelf, or its refusal."""
    path = f"/v1/movements?order_id={order_id}"
    known = len(ok(shop.http.get(path))["items"])
    answer = shop.http.post(f"{ORDERS}/{order_id}/{action}", json={"id": f"new-{known}", **body})
    if not answer.is_success:
        return refusal(answer)
    moved = Counter()
    for movement in ok(shop.http.get(path))["items"][known:]:
        moved[movement["sku"], movement["location"]] += movement["on_hand_delta"]
    return moved


def test_every_list_is_as_it_was_but_for_the_figures_that_were_redefined(shop):
    for path, before in shop.before.items():
        if path.startswith("/v1/stock"):
            items = [
                item | {"available": REDEFINED.get(item["sku"], item["available"])}
                for item in before["items"]
            ]
            before = before | {"items": items}
        assert before.get("items", True), path
        # As text, since 1.0 equals 1.
        assert repr(part_of(shop.after[path], before)) == repr(before), path


def test_subscribers_hear_the_figures_that_changed_and_the_kits_for_the_first_time(shop):
    assert part_of(shop.feed[: len(shop.events)], shop.events) == shop.events
    heard = [(e["type"], e["sku"], e["stock"]) for e in shop.feed[len(shop.events) :]]
    available = {item["sku"]: item["available"] for item in shop.after[LISTS[0]]["items"]}
    assert sorted(heard) == sorted(
        [
            *(("stock.changed", sku, available[sku]) for sku in {*REDEFINED, *KITS}),
            *(("stock.out", sku, 0) for sku in ("SHOP-ONLY", "RETIRED", "OLD-KIT")),
            *(("stock.low", sku, available[sku]) for sku in ("HIDDEN", "SHOP-ONLY")),
        ]
    )


def test_the_filters_go_by_the_new_figures(shop):
    out = {"SHOP-ONLY", "KEPT", "WAITED"}
    assert shop.marked["out=true"] == out | {"OLD-KIT"}
    assert shop.marked["low=true"] == out | {"HIDDEN", "FEW", "LATE", "C", "D"}
    assert shop.marked["low=true&location=north"] == {"C", "D", "LATE"}


def test_every_old_request_is_a_replay(shop):
    before = read(shop.http)
    released = {each["order_id"] for each in ok(shop.http.get(f"{ORDERS}?state=released"))["items"]}
    for method, path, body in shop.sent:
        answer = shop.http.request(method, path, json=body)
        names = {*path.split("/"), body.get("order_id")}
        if names & released and "id" not in body and "release" not in names:
            assert refusal(answer) == (409, "reservation_released")
        else:
            ok(answer, 200)
    assert read(shop.http) == before


def test_a_movement_names_its_request_where_that_can_be_known(shop):
    named = {
        (movement["order_id"] or movement["sku"], movement["kind"]): movement["operation_id"]
        for movement in shop.after[LISTS[1]]["items"]
    }
    assert named["returned", "fulfil"] == named["rerouted", "fulfil"] == "parcel"
    assert (named["returned", "return"], named["IMPORTED", "count"]) == ("back", "may")
    assert named["two-parcels", "fulfil"] is named["returned", "reserve"] is None


def test_an_open_order_has_the_time_of_its_payment(shop):
    [*_, paid] = (event for event in shop.events if event["type"] == "reservation.confirmed")
    assert shop.paid_at == datetime.fromisoformat(paid["timestamp"])


IN_DOUBT = 400, "invalid_request"


@pytest.mark.parametrize(
    ("order_id", "quantities", "expected"),
    [
        ("home", {"A": 1, "POST": 1}, {("A", "default"): 1}),
        ("north", {"A": 1, "POST": 1}, {("A", "north"): 1}),
        ("returned", {"A": 1}, {("A", "north"): 1}),
        ("rerouted", {"A": 1}, {("A", "south"): 1}),
        ("two-parcels", {"A": 1}, IN_DOUBT),
        ("two-parcels", {"A": 3}, {("A", "default"): 1, ("A", "north"): 2}),
        ("kit-and-spare", {"A": 1}, {("A", "south"): 1}),
        ("kit-and-spare", {"KIT": 1}, {("A", "north"): 2, ("B/é", "north"): 1}),
        ("entangled", {"A": 2}, IN_DOUBT),
        ("entangled", {"PAIR": 1}, IN_DOUBT),
        ("ONCE", {"ONCE": 1}, {("ONCE", "north"): 1}),
        ("TWICE", {"TWICE": 2}, IN_DOUBT),
    ],
)
def test_a_return_goes_to_where_it_shipped_from_or_is_refused(shop, order_id, quantities, expected):
    assert shelved(shop, order_id, "returns", lines=lines(quantities)) == expected
    if order_id == "TWICE":
        told = shelved(shop, order_id, "returns", lines=lines(quantities), location="north")
        assert told == {("TWICE", "north"): 2}


def test_an_order_that_ships_under_both_releases_remembers_both_shelves(shop):
    shelved(shop, "unfinished", "fulfilments", location="north")
    back = shelved(shop, "unfinished", "returns", lines=lines({"A": 2}))
    assert back == {("A", "south"): 1, ("A", "north"): 1}


@pytest.mark.parametrize(
    ("order_id", "expected"),
    [
        ("paid-later", {("A", "north"): -2}),
        ("paid-at-once", {("A", "south"): -3, ("B/é", "south"): -1}),
        ("part-shipped", {("A", "north"): -3}),
        ("split", {("C", "north"): -1, ("C", "south"): -2}),
        ("part-waiting", {("LATE", "north"): -1}),
        ("remembered", {("A", "south"): -2}),
        ("forgotten", (409, "not_confirmed")),
        ("tangled", (409, "not_confirmed")),
        ("never-paid", (409, "not_confirmed")),
    ],
)
def test_a_late_shipment_notice_is_taken_where_payment_can_be_shown(shop, order_id, expected):
    assert shelved(shop, order_id, "fulfilments", shipped_at=old_trade.now()) == expected
