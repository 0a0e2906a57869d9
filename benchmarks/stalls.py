"""The worst shape of every route, beside other checkouts: `python -m benchmarks.stalls`.

One shopper keeps ordering in another store, and so waits whenever Redis or the event loop is kept.
Another orders in the same store, and also waits for its commits. Figures are their longest waits.
"""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count
from typing import Any, NamedTuple
from uuid import uuid4

import click
import httpx
import msgspec

from benchmarks.rig import Rig, Server, fresh_rig
from inventory.contract import limits

PLACES = ["default", *(f"L{number}" for number in range(1, limits.LOCATIONS))]
WIDE = [f"W{number}" for number in range(limits.LEVELS_READ // len(PLACES))]
"""SKUs that are at every location."""
PLAIN = [f"P{number}" for number in range(limits.AVAILABILITY_SKUS)]
KITS = [f"K{number}" for number in range(200)]
LONG = [f"{number:0{limits.ID_LENGTH}}" for number in range(limits.LINES)]
LIMITED = PLAIN[-300:]


class Shape(NamedTuple):
    title: str
    line: str
    body: object = None
    is_cold: bool = False
    """Redis loses everything first."""


def lines(skus: Sequence[str], quantity: int = 1) -> list[dict[str, Any]]:
    return [{"sku": sku, "quantity": quantity} for sku in skus]


def order(order_id: str, skus: Sequence[str], quantity: int = 1, **more: object) -> dict[str, Any]:
    return {"order_id": order_id, "lines": lines(skus, quantity), "ttl_seconds": 86400, **more}


def fill(server: Server) -> None:
    for place in PLACES[1:]:
        server.call("PUT", f"/v1/locations/{place}", {"priority": 1})
    for sku in WIDE:
        everywhere = [{"sku": sku, "quantity": 10, "location": place} for place in PLACES]
        server.call("POST", "/v1/restocks", {"id": sku, "lines": everywhere})
    server.restock([*PLAIN, *LONG, "HOT"])
    for kit in KITS:
        server.call("PATCH", f"/v1/stock/{kit}", {"components": lines(WIDE[: limits.COMPONENTS])})
    server.call("PATCH", "/v1/stock/AWAITED", {})
    for number in range(200):
        history = order(f"history-{number}", LIMITED, customer_id="regular", force=True)
        server.call("POST", "/v1/reservations", history)
    for sku in LIMITED:
        server.call("PATCH", f"/v1/stock/{sku}", {"max_per_customer": 1000})
    for number in range(20):
        server.call("POST", "/v1/reservations", order(f"long-{number}", LONG))
    for batch in range(12):
        waiting = [order(f"w{batch}-{n}", ["AWAITED"], force=True) for n in range(500)]
        server.call("POST", "/v1/batch/reservations", {"reservations": waiting})


def order_shapes(name: str, skus: Sequence[str], quantity: int) -> Iterator[Shape]:
    """One order through its whole life."""
    path, goods = f"/v1/reservations/{name}", lines(skus, quantity)
    yield Shape(f"{name}: reserve", "POST /v1/reservations", order(name, skus, quantity))
    yield Shape(f"{name}: read", f"GET {path}")
    yield Shape(f"{name}: amend", f"PUT {path}/lines", {"lines": goods, "locations": PLACES[::-1]})
    yield Shape(f"{name}: expire, cold", f"POST {path}/expire", is_cold=True)
    yield Shape(f"{name}: extend", f"POST {path}/extend", {"ttl_seconds": 86400})
    yield Shape(f"{name}: confirm", f"POST {path}/confirm")
    for step in ("lock", "lock/extend"):
        yield Shape(f"{name}: {step}", f"POST {path}/{step}", {"token": "t", "ttl_seconds": 60})
    yield Shape(f"{name}: lock/release", f"POST {path}/lock/release", {"token": "t"})
    yield Shape(f"{name}: fulfil", f"POST {path}/fulfilments", {"id": "1"})
    yield Shape(f"{name}: return", f"POST {path}/returns", {"id": "1", "lines": goods})
    again = order(f"{name}-2", skus, quantity)
    yield Shape(f"{name}: reserve, cold", "POST /v1/reservations", again, is_cold=True)
    yield Shape(f"{name}: release", f"POST {path}-2/release")


def stock_shapes(name: str, skus: Sequence[str], since: str) -> Iterator[Shape]:
    places = PLACES[: limits.LINES // len(skus)]
    levels = [{"sku": sku, "location": place} for sku in skus for place in places]
    changes: Mapping[str, dict[str, Any]] = {
        "restocks": {"lines": [level | {"quantity": 1} for level in levels]},
        "adjustments": {"lines": [level | {"delta": -1} for level in levels]},
        "transfers": {"from": "default", "to": "L1", "lines": lines(skus)},
        "counts": {"as_of": since, "lines": [level | {"on_hand": 10} for level in levels]},
    }
    for route, body in changes.items():
        yield Shape(f"{name}: {route}", f"POST /v1/{route}", {"id": name, **body})


def shapes(since: str) -> Iterator[Shape]:
    reserve, batch = "POST /v1/reservations", "POST /v1/batch/reservations"
    yield from order_shapes("most-read", WIDE, 1)
    yield from order_shapes("most-changed", WIDE[: limits.LEVELS_CHANGED // len(PLACES)], 9990)
    yield from order_shapes("most-lines", LONG, 1)
    yield Shape("every unit of 100 SKUs", reserve, order("all", WIDE, 9990))
    yield Shape("a kit of 50 parts", reserve, order("kit", KITS[:1], 100))
    yield Shape("300 limited SKUs", reserve, order("limited", LIMITED, customer_id="regular"))
    orders = [order(f"b{n}", WIDE[n % 5 * 20 :][:20]) for n in range(100)]
    yield Shape("a batch of wide orders", batch, {"reservations": orders})
    orders = [order(f"c{n}", LONG[:20]) for n in range(limits.BATCH_ORDERS)]
    yield Shape("a full batch", batch, {"reservations": orders})
    yield from stock_shapes("most-read", WIDE, since)
    yield from stock_shapes("most-lines", LONG, since)
    yield from stock_shapes("one-sku", WIDE[-1:], since)
    arrival = {"id": "awaited", "lines": lines(["AWAITED"], 6000)}
    yield Shape("cover 6,000 orders", "POST /v1/restocks", arrival)
    for title, skus in (("kits", KITS), ("wide SKUs", WIDE), ("10,000 SKUs", PLAIN)):
        for is_cold in (True, False, False):
            note = ", cold" if is_cold else ""
            yield Shape(
                f"availability of {title}{note}", "POST /v1/availability", {"skus": skus}, is_cold
            )
    yield Shape("a kit's stock", f"GET /v1/stock/{KITS[0]}")
    yield Shape("a kit's recipe", f"PATCH /v1/stock/{KITS[0]}", {"components": lines(WIDE[50:])})
    for sellable in (False, True):
        yield Shape("close or open a location", "PUT /v1/locations/default", {"sellable": sellable})
    yield Shape("the store's settings", "PATCH /v1/store", {"rate_limit": None})
    for path in (
        "stock?q=W&",
        "stock?q=K&",
        "reservations?",
        "movements?",
        "locations?",
        "events?",
    ):
        yield Shape(f"a page of {path[:-1]}", f"GET /v1/{path}limit={limits.PAGE}")
    yield Shape("a page of a SKU's movements", f"GET /v1/stock/W0/movements?limit={limits.PAGE}")
    for kind in ("csv", "xlsx"):
        yield Shape(f"export as {kind}", f"GET /v1/exports/stock.{kind}")
    rows = (f"{sku},{place},11\n" for sku in WIDE[:3] for place in PLACES)
    file = f"sku,location,on_hand\n{''.join(rows)}".encode()
    yield Shape("import", "POST /v1/imports?id=wide", file)


class Shopper(threading.Thread):
    def __init__(self, http: httpx.Client) -> None:
        super().__init__(daemon=True)
        self._http, self.is_done, self.longest_ms = http, False, 0.0

    def run(self) -> None:
        name = uuid4().hex
        for number in count():
            started = time.perf_counter()
            self._http.post("/v1/reservations", json=order(f"{name}-{number}", ["HOT"]))
            self.longest_ms = max(self.longest_ms, (time.perf_counter() - started) * 1000)
            if self.is_done:
                return
            time.sleep(0.005)


@contextmanager
def shopping(http: httpx.Client) -> Iterator[Shopper]:
    shopper = Shopper(http)
    shopper.start()
    try:
        yield shopper
    finally:
        shopper.is_done = True
        shopper.join()


def measure(rig: Rig, server: Server, other: httpx.Client, shape: Shape) -> list[float]:
    method, path = shape.line.split()
    is_json = shape.body is not None and not isinstance(shape.body, bytes)
    content: Any = msgspec.json.encode(shape.body) if is_json else shape.body
    if shape.is_cold:
        rig.redis.flushall(asynchronous=True)
    rig.longest_script_ms()
    with shopping(other) as elsewhere, shopping(server.http) as beside:
        started = time.perf_counter()
        status = server.http.request(method, path, content=content).status_code
        took_ms = (time.perf_counter() - started) * 1000
    waits = [rig.longest_script_ms(), elsewhere.longest_ms, beside.longest_ms]
    click.echo(
        f"{shape.title:<38} {status:>6} {took_ms:8.0f}" + "".join(f"{ms:12.0f}" for ms in waits)
    )
    return waits


@click.command(help=__doc__)
def main() -> None:
    with fresh_rig() as rig, rig.serve() as server:
        [key] = rig.new_stores(1)
        with httpx.Client(base_url=server.url, headers={"Authorization": f"Bearer {key}"}) as other:
            Server(server.url, server.pid, other).restock(["HOT"])
            since = datetime.now(UTC).isoformat()
            fill(server)
            rig.settle()
            click.echo(f"{'ms':<38} status     took      script other store  same store")
            results = [measure(rig, server, other, shape) for shape in shapes(since)]
    longest = "".join(f"{max(column):12.0f}" for column in zip(*results, strict=True))
    click.echo(f"{'the longest':<54}{longest}")


if __name__ == "__main__":
    main()
