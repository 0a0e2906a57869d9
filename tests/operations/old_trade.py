"""What a shop asks of the first release, as (method, path, body), before it upgrades."""

import time
from datetime import UTC, datetime

from tests.operations.make_dump import on, order
from tests.support.shop import lines

NORTH, SOUTH = {"locations": ["north"]}, {"locations": ["south"]}


def now():
    """A millisecond of its own."""
    time.sleep(0.005)
    moment = datetime.now(UTC).isoformat()
    time.sleep(0.005)
    return moment


def restock(location, quantities):
    located = [line | {"location": location} for line in lines(quantities)]
    return "POST", "/v1/restocks", {"id": f"{location} {quantities}", "lines": located}


def count(sku, location, on_hand):
    line = {"sku": sku, "location": location, "on_hand": on_hand}
    return "POST", "/v1/counts", {"id": f"{sku} {location}", "as_of": now(), "lines": [line]}


def policy(sku, **fields):
    return "PATCH", f"/v1/stock/{sku}", fields


def paid(order_id, quantities, **options):
    return order(order_id, quantities, confirm=True, **options)


def ship(order_id, parcel="parcel", **body):
    return on(order_id, "fulfilments", id=parcel, **body)


def cancel(order_id):
    return on(order_id, "release", if_state="confirmed")


def amend(order_id, quantities, **options):
    return "PUT", f"/v1/reservations/{order_id}/lines", {"lines": lines(quantities), **options}


def setting_up():
    for priority, code in enumerate(["north", "south"], start=1):
        yield "PUT", f"/v1/locations/{code}", {"priority": priority}
    yield "PUT", "/v1/locations/shop", {"priority": 3, "explicit_only": True}
    for location in "default", "north", "south":
        yield restock(location, dict.fromkeys(["A", "B/é", "ONCE", "TWICE"], 100))
    yield policy("POST", tracked=False)
    yield policy("KIT", components=lines({"A": 2, "B/é": 1, "POST": 1}))
    moved = {"from": "south", "to": "north", "lines": lines({"A": 1})}
    yield "POST", "/v1/transfers", {"id": "van", **moved}
    yield "POST", "/v1/adjustments", {"id": "broken", "lines": [{"sku": "A", "delta": -1}]}


def figures():
    """SKUs whose `available` has a new meaning, and some whose figure is as it was."""
    yield restock("default", {"HIDDEN": 2, "RETIRED": 3, "FEW": 3, "KEPT": 2, "WAITED": 1})
    yield restock("shop", {"HIDDEN": 12, "SHOP-ONLY": 12})
    yield policy("RETIRED", active=False)
    yield policy("KEPT", safety_stock=5)
    yield policy("OLD-KIT", components=lines({"RETIRED": 1}))
    yield policy("WAITED", backorder_limit=9)
    yield paid("waiting", {"WAITED": 3}, customer_id="ann")
    yield order("held", {"KIT": 1}, **NORTH)
    yield amend("held", {"KIT": 2}, expected_version=1)


def shipments():
    for order_id, options in ("home", {}), ("north", NORTH), ("returned", NORTH):
        yield paid(order_id, {"A": 2, "POST": 1}, **options)
        yield ship(order_id)
    yield on("returned", "returns", id="back", lines=lines({"A": 1}))
    yield paid("rerouted", {"A": 2})
    yield ship("rerouted", location="south", shipped_at=now())
    yield paid("two-parcels", {"A": 3})
    yield ship("two-parcels", "1", lines=lines({"A": 1}))
    yield ship("two-parcels", "2", location="north")
    yield paid("unfinished", {"A": 2}, **SOUTH)
    yield ship("unfinished", lines=lines({"A": 1}))
    yield paid("kit-and-spare", {"A": 1, "KIT": 2})
    yield ship("kit-and-spare", "1", lines=lines({"KIT": 2}), location="north")
    yield ship("kit-and-spare", "2", location="south")
    yield policy("PAIR", components=lines({"A": 2}))
    yield paid("entangled", {"A": 2, "PAIR": 1})
    yield ship("entangled", "1", lines=lines({"PAIR": 1}), location="north")
    yield ship("entangled", "2", location="south")
    # News that comes after a count leaves no movement at the shelf that the goods left.
    for sku, counted in ("ONCE", ["north"]), ("TWICE", ["default", "north"]):
        yield paid(sku, {sku: 2})
        left = now()
        for location in counted:
            yield count(sku, location, 98)
        yield ship(sku, location="north", shipped_at=left)


def cancellations():
    """Those whose payment is shown by something other than its event."""
    yield from paid_later("paid-later")
    yield paid("paid-at-once", {"KIT": 1, "A": 1}, customer_id="bo", split=False, **SOUTH)
    yield paid("part-shipped", {"A": 3}, **NORTH)
    yield amend("part-shipped", {"A": 4}, if_state="confirmed", expected_version=1)
    yield ship("part-shipped", lines=lines({"A": 1}))
    yield restock("north", {"C": 1})
    yield restock("south", {"C": 2})
    yield paid("split", {"C": 3})
    yield policy("LATE", backorder_limit=9)
    yield restock("north", {"LATE": 1})
    yield paid("part-waiting", {"LATE": 3})
    yield restock("north", {"D": 2})
    yield restock("south", {"D": 2})
    yield policy("D-PAIR", components=lines({"D": 2}))
    yield paid("tangled", {"D": 2, "D-PAIR": 1})
    yield from map(
        cancel, ["paid-later", "paid-at-once", "part-shipped", "split", "part-waiting", "tangled"]
    )
    yield order("never-paid", {"A": 1})
    yield on("never-paid", "release")
    yield from amended_and_cancelled("forgotten")


def paid_later(order_id):
    yield order(order_id, {"A": 2}, **NORTH)
    yield on(order_id, "confirm")


def amended_and_cancelled(order_id):
    """Only its event shows that it was paid."""
    yield paid(order_id, {"A": 1}, **SOUTH)
    yield amend(order_id, {"A": 2}, if_state="confirmed", expected_version=1)
    yield cancel(order_id)
