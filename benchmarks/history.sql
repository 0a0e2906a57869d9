-- Fills the store `default` as if it had :skus SKUs and had shipped :orders orders of two lines,
-- which takes far less time than the API would. `inventory verify` accepts the result.
SELECT id AS store FROM inventory.stores WHERE name = 'default' \gset

INSERT INTO inventory.skus (store_id, sku, record)
SELECT :store, 'S' || n, '{"policy": {"low_stock_threshold": 10}}'
FROM generate_series(0, :skus - 1) AS n;

CREATE TEMPORARY VIEW sold AS
SELECT n, line, 'S' || (n * 2 + line) % :skus AS sku
FROM generate_series(0, :orders - 1) AS n, generate_series(0, 1) AS line;

INSERT INTO inventory.levels (store_id, sku, location, on_hand, reserved)
SELECT :store, 'S' || n, 'default',
  1000000000 - (2 * :orders) / :skus - (n < (2 * :orders) % :skus)::integer, 0
FROM generate_series(0, :skus - 1) AS n;

INSERT INTO inventory.movements
  (store_id, id, at, sku, location, kind, on_hand_delta, reserved_delta, order_id, actor)
SELECT :store, n + 1, now() - interval '1 day', 'S' || n, 'default', 'restock', 1000000000, 0,
  NULL, 'seed'
FROM generate_series(0, :skus - 1) AS n
UNION ALL
SELECT :store, :skus + n * 4 + step * 2 + line + 1, now() - interval '1 day', sku, 'default',
  (ARRAY['reserve', 'fulfil']::inventory.movement_kind[])[step + 1], -step, 1 - 2 * step,
  'old-' || n, 'seed'
FROM sold, generate_series(0, 1) AS step;

INSERT INTO inventory.reservations
  (store_id, order_id, number, created_at, state, movement_ids, skus, record)
SELECT :store, 'old-' || n, n + 1, to_timestamp(0.001), 'fulfilled',
  int8multirange(int8range(:skus + n * 4 + 1, :skus + n * 4 + 5)),
  array_agg(sku), jsonb_build_object('order_id', 'old-' || n, 'state', 'fulfilled', 'version', 2,
    'fingerprint', 'seed', 'created_ms', 1, 'ttl_ms', 900000,
    'lines', jsonb_agg(jsonb_build_object('sku', sku, 'quantity', 1, 'fulfilled', 1)))
FROM sold GROUP BY n;

UPDATE inventory.stores SET last_order = :orders, last_movement = :skus + 4 * :orders
WHERE id = :store;

VACUUM ANALYZE;
