"""The upgrade of the first release's database: `python -m benchmarks.migration`.

The orders are written straight into the ledger. Each has three lines, a customer and a random id.
Of every 20, 15 have shipped (5 of those from a second warehouse), 2 expired, 2 were released and 1
is still to ship. All their events are still kept.
"""

import asyncio
import time

import click
from sqlalchemy.schema import CreateSchema

from benchmarks.rig import Rig, cpu_seconds, fresh_rig
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.migrate import upgrade_to
from inventory.ledger.database.tables import SCHEMA

FILL = r"""
SELECT id AS store FROM inventory.stores \gset
INSERT INTO inventory.locations VALUES (:store, 'north', 2, 1, NULL, true, false);

CREATE TEMPORARY TABLE made AS
SELECT n, md5(n::text)::uuid::text AS id, 'customer-' || n % 50000 AS customer,
  date_trunc('second', now()) - (:orders - n) * interval '500 ms' AS at,
  ARRAY(SELECT 'SKU-' || (n::bigint * 3 + line) * 7 % 9000
        FROM generate_series(0, 2) AS line) AS skus,
  CASE WHEN n % 20 < 5 THEN 'north' ELSE 'default' END AS location,
  CASE WHEN n % 20 < 15 THEN 'fulfilled' WHEN n % 20 < 17 THEN 'expired'
    WHEN n % 20 < 19 THEN 'released' ELSE 'confirmed' END AS state,
  n % 20 NOT IN (15, 16, 17) AS paid
FROM generate_series(1, :orders) AS n;

INSERT INTO inventory.movements
  (store_id, id, at, on_hand_delta, reserved_delta, sku, location, kind, actor)
SELECT :store, n + 1, (SELECT min(at) FROM made), 1000000, 0, 'SKU-' || n / 2,
  (ARRAY['default', 'north'])[n % 2 + 1], 'restock', 'benchmark'
FROM generate_series(0, 17999) AS n;
INSERT INTO inventory.movements
  (store_id, id, at, on_hand_delta, reserved_delta, sku, location, kind, order_id, actor)
SELECT :store, 18000 + (n - 1) * 6 + step + 1, at, -(step > 2 AND state = 'fulfilled')::int,
  CASE WHEN step > 2 THEN -1 ELSE 1 END, skus[step % 3 + 1], location,
  CASE WHEN step < 3 THEN 'reserve' WHEN state = 'fulfilled' THEN 'fulfil'
    ELSE left(state, -1) END, id, 'benchmark'
FROM made, generate_series(0, CASE WHEN state = 'confirmed' THEN 2 ELSE 5 END) AS step;

INSERT INTO inventory.levels (store_id, sku, location, on_hand, reserved)
SELECT :store, sku, location, sum(on_hand_delta), sum(reserved_delta)
FROM inventory.movements GROUP BY 2, 3;
INSERT INTO inventory.skus (store_id, sku, policy)
SELECT :store, sku, '{"low_stock_threshold": 10}' FROM inventory.levels GROUP BY 2;

INSERT INTO inventory.reservations
  (store_id, order_id, number, state, customer_id, movement_ids, names, record)
SELECT :store, id, n, state, customer,
  int8multirange(int8range(18000 + (n - 1) * 6, 18000 + n * 6, '(]')),
  CASE WHEN state = 'confirmed' THEN skus || (' ' || location) ELSE skus END,
  json_strip_nulls(json_build_object('order_id', id, 'state', state, 'version', 3,
    'customer_id', customer, 'fingerprint', left(md5(id), 24), 'ttl_ms', 900000,
    'created_ms', (extract(epoch FROM at) * 1000)::bigint, 'confirmed_from', nullif(paid::int, 0),
    'lines', ARRAY(SELECT json_build_object('sku', sku, 'quantity', 1,
      'fulfilled', CASE WHEN state = 'fulfilled' THEN 1 END,
      'allocations', CASE WHEN state = 'confirmed'
        THEN json_build_array(json_build_object('location', location, 'quantity', 1)) END)
      FROM unnest(skus) AS sku)))
FROM made;
INSERT INTO inventory.operations (store_id, key, fingerprint)
SELECT :store, E'fulfil\t' || id || E'\tparcel-1', left(md5(id), 24)
FROM made WHERE state = 'fulfilled';

INSERT INTO inventory.events (store_id, first_id, last_id, at, has_alerts, items)
SELECT :store, n * 6 - 5, n * 6, at, false, concat_ws(E'\n', E'held\t' || id,
  CASE WHEN paid THEN E'confirmed\t' ELSE E'amended\t' END || id, E'shipped\t' || id,
  E'stock\t' || array_to_string(skus, E'\t999999\nstock\t') || E'\t999999')
FROM made;

UPDATE inventory.stores
SET last_order = :orders, last_movement = 18000 + 6 * :orders, last_event = 6 * :orders;
VACUUM ANALYZE;
CHECKPOINT;
"""


async def create_first_revision(url: str) -> None:
    ledger = Ledger(url)
    async with ledger.transaction() as connection:
        await connection.execute(CreateSchema(SCHEMA))
        await connection.run_sync(upgrade_to, "0001")
    await ledger.close()


def megabytes(rig: Rig) -> tuple[float, float]:
    """The database's size, and the WAL that has been written."""
    sizes = rig.sql("SELECT pg_database_size(current_database()), pg_current_wal_lsn() - '0/0'")
    stored, logged = (int(size) / 1e6 for size in sizes.split("|"))
    return stored, logged


@click.command(help=__doc__)
@click.option("--orders", type=click.IntRange(1), default=1_000_000, show_default=True)
@click.option("--verify", is_flag=True, help="Run `inventory verify` afterwards.")
def main(orders: int, verify: bool) -> None:
    with fresh_rig() as rig:
        click.echo(f"Writing {orders:,} orders", err=True)
        asyncio.run(create_first_revision(rig.urls.database))
        rig.sql(f"\\set orders {orders}\n{FILL}")
        size, wal = megabytes(rig)
        cpu, started = cpu_seconds(rig.pids["Postgres"]), time.perf_counter()
        rig.inventory("migrate", INVENTORY_LOG_LEVEL="info")
        seconds, cpu = time.perf_counter() - started, cpu_seconds(rig.pids["Postgres"]) - cpu
        new_size, new_wal = megabytes(rig)
        click.echo(f"Migrated {orders:,} orders in {seconds:.1f} s. Postgres CPU: {cpu:.1f} s")
        click.echo(f"{size:,.0f} MB became {new_size:,.0f} MB. WAL: {new_wal - wal:,.0f} MB")
        if verify:
            click.echo(rig.inventory("verify"), nl=False)


if __name__ == "__main__":
    main()
