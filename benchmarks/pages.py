"""Each dashboard page, on a small store and a large one: `python -m benchmarks.pages`.

The stores are written straight into the ledger, which is all that pages read. A tenth of the
orders are for one SKU, and they are spread over the last 30 days.
"""

import re
import statistics
import time

import click
import httpx
from rich.console import Console
from rich.table import Table

from benchmarks.rig import Rig, fresh_rig

SMALL = 1_000
BUSY, QUIET = "SKU-0000001", "SKU-0000777"
PAGES = {
    "Overview": "",
    "Overview, 30 days": "?period=month",
    "Stock": "/stock",
    "Stock, low": "/stock?low=1",
    "Stock, short": "/stock?short=1",
    "Stock, at a location": "/stock?location=default",
    "Stock, search": f"/stock?q={QUIET.lower()}",
    "Stock, search inside": "/stock?q=0000777&anywhere=1",
    "A busy SKU": f"/sku?sku={BUSY}",
    "A quiet SKU": f"/sku?sku={QUIET}",
    "Reservations": "/reservations",
    "Reservations, a busy SKU's": f"/reservations?sku={BUSY}",
    "Reservations, a quiet SKU's": f"/reservations?sku={QUIET}",
    "A reservation": "/reservation?order_id=order-500",
    "Import": "/import",
    "Locations": "/locations",
    "Webhooks": "/webhooks",
}

FILL = """
SELECT id AS store FROM inventory.stores WHERE name = :'name' \\gset
INSERT INTO inventory.skus (store_id, sku, record)
SELECT :store, 'SKU-' || lpad(n::text, 7, '0'), jsonb_strip_nulls(jsonb_build_object(
  'policy', '{"low_stock_threshold": 10}'::jsonb,
  'low', nullif(n % 20 = 0, false), 'out', nullif(n % 100 = 0, false)))
FROM generate_series(1, :skus) AS n;
INSERT INTO inventory.levels (store_id, sku, location, on_hand, reserved, low, out)
SELECT :store, sku, 'default', CASE WHEN out THEN 0 WHEN low THEN 5 ELSE 500 END,
  (sku LIKE '%000')::int, nullif(low, false), nullif(out, false)
FROM inventory.skus WHERE store_id = :store;
CREATE TEMPORARY VIEW made AS
SELECT n, 'order-' || n AS id, now() - interval '30 days' * (1 - n::float8 / :orders) AS at,
  'SKU-' || lpad(CASE WHEN n % 10 = 0 THEN 1 ELSE n % :skus + 1 END::text, 7, '0') AS sku,
  CASE WHEN n > :orders * 0.99 THEN 'held' WHEN n > :orders * 0.97 THEN 'confirmed'
    WHEN n % 7 = 0 THEN 'expired' ELSE 'fulfilled' END::inventory.order_state AS state
FROM generate_series(1, :orders) AS n;
INSERT INTO inventory.reservations
  (store_id, order_id, number, created_at, state, movement_ids, skus, locations, record)
SELECT :store, id, n, at, state, int8multirange(int8range(2 * n - 1, 2 * n, '[]')),
  ARRAY[sku], CASE WHEN state IN ('held', 'confirmed') THEN ARRAY['default'] END,
  jsonb_build_object('order_id', id, 'state', state, 'version', 1,
    'created_ms', floor(extract(epoch FROM at) * 1000),
    'expires_ms', floor(extract(epoch FROM at) * 1000) + 86400000,
    'lines', jsonb_build_array(jsonb_build_object('sku', sku, 'quantity', 1))) FROM made;
INSERT INTO inventory.movements
  (store_id, id, at, on_hand_delta, reserved_delta, sku, location, kind, order_id, actor)
SELECT :store, 2 * n - 1 + shipped, at, -shipped, 1 - 2 * shipped, sku, 'default',
  (ARRAY['reserve', 'fulfil']::inventory.movement_kind[])[shipped + 1], id, 'benchmark'
FROM made, generate_series(0, 1) AS shipped;
UPDATE inventory.stores SET last_order = :orders, last_movement = 2 * :orders WHERE id = :store;
"""


def new_store(rig: Rig, name: str, skus: int, orders: int) -> str:
    """Gives its admin key."""
    click.echo(f"Writing {skus:,} SKUs, {orders:,} orders and {2 * orders:,} movements", err=True)
    rig.inventory("stores", "create", name)
    rig.sql(f"\\set name {name}\n\\set skus {skus}\n\\set orders {orders}\n{FILL}")
    return rig.inventory("keys", "create", "--role", "admin", "--store", name).strip()


def timings(url: str, key: str, repeats: int) -> list[tuple[str, str]]:
    """For each page, its first load and the median of the rest."""
    with httpx.Client(base_url=url, timeout=30) as http:
        [csrf_token] = re.findall(
            r'name="csrf_token" value="(\w+)"', http.get("/admin/sign-in").text
        )
        http.post("/admin/sign-in", data={"csrf_token": csrf_token, "key": key})
        loads = [[load_ms(http, path) for _ in range(1 + repeats)] for path in PAGES.values()]
    return [(f"{first:.0f}", f"{statistics.median(rest):.0f}") for first, *rest in loads]


def load_ms(http: httpx.Client, path: str) -> float:
    started = time.perf_counter()
    http.get(f"/admin{path}").raise_for_status()  # A redirect to the sign-in page raises too.
    return (time.perf_counter() - started) * 1000


@click.command(help=__doc__)
@click.option("--skus", type=click.IntRange(SMALL), default=1_000_000, show_default=True)
@click.option("--orders", type=click.IntRange(SMALL), default=1_000_000, show_default=True)
@click.option("--repeats", type=click.IntRange(1), default=12, show_default=True)
def main(skus: int, orders: int, repeats: int) -> None:
    with fresh_rig() as rig:
        keys = new_store(rig, "small", SMALL, SMALL), new_store(rig, "large", skus, orders)
        rig.sql("VACUUM ANALYZE")
        with rig.serve() as server:
            small, large = (timings(server.url, key, repeats) for key in keys)
    table = Table("Page (ms)", "Small, first", "Small, median", "Large, first", "Large, median")
    for name, on_small, on_large in zip(PAGES, small, large, strict=True):
        table.add_row(name, *on_small, *on_large)
    Console(width=100).print(table)


if __name__ == "__main__":
    main()
