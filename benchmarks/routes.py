"""Every route on a small store and a large one: `python -m benchmarks.routes`.

The large store has 1,000,000 SKUs and 5,000,000 movements. Figures are the median milliseconds of
requests sent one at a time.
"""

import math
import statistics
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from benchmarks.load import load
from benchmarks.rig import Rig, Server, fresh_rig

READS = (
    "/v1/stock/S7",
    "/v1/stock",
    "/v1/stock?low=true",
    "/v1/stock?location=shop",
    "/v1/stock?q=s99",
    "/v1/stock?q=nothing",
    "/v1/stock/S7/movements",
    "/v1/stock/S7/movements?kind=adjust",
    "/v1/movements",
    "/v1/movements?newest_first=true",
    "/v1/movements?kind=transfer",
    "/v1/movements?order_id=1-0",
    "/v1/reservations/1-0",
    "/v1/reservations",
    "/v1/reservations?state=held",
    "/v1/reservations?sku=S70",
    "/v1/reservations?sku=S70&state=held",
    "/v1/reservations?location=shop",
    "/v1/reservations?customer_id=nobody",
    "/v1/locations",
    "/v1/events",
    "/v1/events?types=stock.low",
    "/v1/store",
    "/v1/webhooks",
    "/health/live",
    "/metrics",
)


class Timings:
    def __init__(self, server: Server) -> None:
        self._server = server
        self.ms: dict[str, list[float]] = defaultdict(list)

    def call(self, title: str, method: str, path: str, body: object = None) -> None:
        started = time.perf_counter()
        answer = self._server.http.request(method, path, json=body)
        if answer.status_code == 503:  # It missed the deadline.
            self.ms[title].append(math.inf)
        else:
            answer.raise_for_status()
            self.ms[title].append((time.perf_counter() - started) * 1000)

    def writes(self, name: str, skus: list[str]) -> None:
        """Takes an order of these SKUs through its life, and their levels through theirs."""

        def lines(field: str = "quantity", units: int = 1) -> dict[str, object]:
            return {"lines": [{"sku": sku, field: units} for sku in skus]}

        order, size = f"/v1/reservations/{name}", f"lines: {len(skus):,}"
        as_of = (datetime.now(UTC) - timedelta(seconds=1)).isoformat()
        for title, method, path, body in (
            ("restock", "POST", "/v1/restocks", {"id": name, **lines(units=9)}),
            ("availability", "POST", "/v1/availability", {"skus": skus}),
            ("reserve", "POST", "/v1/reservations", {"order_id": name, **lines(units=2)}),
            ("amend", "PUT", f"{order}/lines", lines(units=3)),
            ("extend", "POST", f"{order}/extend", {"ttl_seconds": 3600}),
            ("confirm", "POST", f"{order}/confirm", {}),
            ("lock", "POST", f"{order}/lock", {"token": "t"}),
            ("extend lock", "POST", f"{order}/lock/extend", {"token": "t", "ttl_seconds": 60}),
            ("release lock", "POST", f"{order}/lock/release", {"token": "t"}),
            ("fulfil", "POST", f"{order}/fulfilments", {"id": "1", **lines()}),
            ("return", "POST", f"{order}/returns", {"id": "1", **lines()}),
            ("release", "POST", f"{order}/release", {"if_state": "confirmed"}),
            ("adjust", "POST", "/v1/adjustments", {"id": name, **lines("delta")}),
            (
                "transfer",
                "POST",
                "/v1/transfers",
                {"id": name, "from": "default", "to": "shop", **lines()},
            ),
            (
                "count as of",
                "POST",
                "/v1/counts",
                {"id": name, "as_of": as_of, **lines("on_hand", 10**9)},
            ),
        ):
            self.call(f"{title}, {size}", method, path, body)

    def settings(self, turn: int) -> None:
        """Each call is a change, if `turn` rises by one."""
        self.call("set a policy", "PATCH", "/v1/stock/S7", {"safety_stock": turn + 1})
        self.call("set the rate window", "PATCH", "/v1/store", {"rate_window_seconds": turn + 1})
        shop = {"priority": 1, "sellable": turn % 2 == 1}
        self.call("close or open a location of 2,000 SKUs", "PUT", "/v1/locations/shop", shop)


def measure(rig: Rig, skus: int, orders: int, repeats: int) -> dict[str, float]:
    rig.inventory("migrate")
    history = Path(__file__).with_name("history.sql").read_text()
    rig.sql(f"\\set skus {skus}\n\\set orders {orders}\n{history}")
    with rig.serve() as server:
        server.call("PUT", "/v1/locations/shop", {"priority": 1})
        timings = Timings(server)
        rig.settle()
        for size in (1, 2000):
            for repeat in range(repeats):
                timings.writes(f"{size}-{repeat}", [f"S{number}" for number in range(size)])
        for turn in range(2 * repeats):
            timings.settings(turn)
        for path in READS * repeats:
            timings.call(f"GET {path}", "GET", path)
        figures = {title: statistics.median(times) for title, times in timings.ms.items()}
        figures["longest script call"] = rig.longest_script_ms()
        for title, spread in (("100 SKUs", 100), ("all its SKUs, Redis cold", skus)):
            rig.redis.flushall()
            run = load(rig, server, "three_lines", 4, skus=spread).expect(201)
            figures[f"orders a second, 3 lines from {title}"] = run.rate
        figures["inventory verify, seconds"] = _seconds_of(rig, "verify")
    return figures


def _seconds_of(rig: Rig, command: str) -> float:
    started = time.perf_counter()
    rig.inventory(command)
    return time.perf_counter() - started


@click.command(help=__doc__)
@click.option("--scale", type=click.FloatRange(0.001, 10), default=1.0, show_default=True)
@click.option("--repeats", type=click.IntRange(1, 100), default=5, show_default=True)
def main(scale: float, repeats: int) -> None:
    columns = []
    for skus, orders in ((100, 0), (int(10**6 * scale), int(10**6 * scale))):
        with fresh_rig() as rig:
            columns.append(measure(rig, skus, orders, repeats))
    small, large = columns
    click.echo(f"{'':<56}    small    large")
    for title in small:
        click.echo(f"{title:<56} {small[title]:8,.1f} {large[title]:8,.1f}")


if __name__ == "__main__":
    main()
