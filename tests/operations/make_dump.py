"""Writes this release's dump and its answers: `python -m tests.operations.make_dump`."""

import json
import subprocess
from importlib.metadata import version
from pathlib import Path

from inventory import settings
from inventory.embedded.servers import attach, programs
from tests.support.process import Deployment, eventually, scratch
from tests.support.shop import lines, ok

RELEASES = Path(__file__).with_name("releases")
MONTH = 30 * 86400


def order(order_id, quantities, **options):
    body = {"order_id": order_id, "lines": lines(quantities), "ttl_seconds": MONTH, **options}
    return "POST", "/v1/reservations", body


def on(order_id, action, **body):
    return "POST", f"/v1/reservations/{order_id}/{action}", body


TRADE = [
    ("PUT", "/v1/locations/shop", {"priority": 1, "name": "Café", "explicit_only": True}),
    ("PATCH", "/v1/store", {"rate_limit": 7}),
    ("POST", "/v1/restocks", {"id": "r", "reason": "PO 1", "lines": lines({"A": 20, "B/é": 5})}),
    (
        "POST",
        "/v1/transfers",
        {"id": "t", "from": "default", "to": "shop", "lines": lines({"A": 3})},
    ),
    (
        "POST",
        "/v1/counts",
        {"id": "c", "lines": [{"sku": "C", "on_hand": 1, "expected_on_hand": 0}]},
    ),
    ("POST", "/v1/adjustments", {"id": "a", "lines": [{"sku": "A", "delta": -1}]}),
    ("PATCH", "/v1/stock/C", {"backorder_limit": 5, "max_per_customer": 4}),
    ("PATCH", "/v1/stock/KIT", {"components": lines({"A": 2, "B/é": 1})}),
    ("PATCH", "/v1/stock/POST", {"tracked": False}),
    order("held", {"KIT": 1, "POST": 1}),
    order("collect", {"A": 1}, locations=["shop"], split=False),
    order("waiting", {"C": 3}, customer_id="c", confirm=True),
    order("part-shipped", {"A": 3}, confirm=True),
    on("part-shipped", "fulfilments", id="f", lines=lines({"A": 2})),
    on("part-shipped", "returns", id="r", lines=lines({"A": 1})),
    on("part-shipped", "lock", token="t", ttl_seconds=MONTH),
    order("released", {"A": 1}),
    on("released", "release"),
    order("expired", {"A": 1}, ttl_seconds=1),
]
READS = [
    "/v1/stock",
    "/v1/reservations",
    "/v1/movements",
    "/v1/locations",
    "/v1/store",
    "/v1/events",
]


def main():
    cache, name = settings.load().cache_dir, RELEASES / version("inventory")
    with (
        scratch() as folder,
        attach(folder, cache) as urls,
        Deployment.on(urls, folder) as deployment,
    ):
        http = deployment.serve().http
        for method, path, body in TRADE:
            ok(http.request(method, path, json=body))
        eventually(lambda: ok(http.get("/v1/reservations/expired"))["state"] == "expired")
        known = {"sent": TRADE, "answers": {path: ok(http.get(path)) for path in READS}}
        Path(f"{name}.json").write_text(json.dumps(known, ensure_ascii=False) + "\n")
        options = "--schema=inventory", "--no-owner", "--no-acl", f"--file={name}.sql"
        subprocess.run([programs(cache) / "pg_dump", *options, urls.database], check=True)


if __name__ == "__main__":
    main()
