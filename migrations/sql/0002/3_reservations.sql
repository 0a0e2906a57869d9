-- Orders gain a creation time, and their SKUs and locations get a column each.
-- inventory/ledger/database/tables.py gives the reasons for the indexes.
CREATE TYPE inventory.order_state AS ENUM ('held', 'confirmed', 'expired', 'fulfilled', 'released');

ALTER TABLE inventory.reservations RENAME TO old_reservations;

CREATE TABLE inventory.reservations (
  store_id bigint NOT NULL,
  number bigint NOT NULL,
  created_at timestamptz NOT NULL,
  expires_at timestamptz,
  state inventory.order_state NOT NULL,
  order_id text COLLATE "C" NOT NULL,
  customer_id text COLLATE "C",
  movement_ids int8multirange NOT NULL,
  skus text[] COLLATE "C" NOT NULL,
  locations text[] COLLATE "C",
  record text NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 200000);

-- A name that starts with a space is a location, and only open orders have any.
-- The revision's own file fills `completed`.
INSERT INTO inventory.reservations
SELECT store_id, number, to_timestamp((old.record::json ->> 'created_ms')::float8 / 1000), expires_at,
  state::inventory.order_state, order_id, customer_id, movement_ids,
  CASE WHEN state IN ('held', 'confirmed')
    THEN ARRAY(SELECT name FROM unnest(names) AS name WHERE name NOT LIKE ' %') ELSE names END,
  CASE WHEN state IN ('held', 'confirmed')
    THEN nullif(ARRAY(SELECT substr(name, 2) FROM unnest(names) AS name WHERE name LIKE ' %'), '{}') END,
  coalesce(completed.record, old.record)
FROM inventory.old_reservations AS old LEFT JOIN inventory.completed USING (store_id, order_id);

DROP TABLE inventory.old_reservations, inventory.completed;
ALTER TABLE inventory.reservations ADD PRIMARY KEY (store_id, order_id);
CREATE INDEX reservations_due ON inventory.reservations (expires_at, store_id)
  WHERE state = 'held';
CREATE INDEX reservations_by_state ON inventory.reservations (store_id, state, number)
  WHERE state IN ('held', 'confirmed', 'expired', 'fulfilled', 'released');
CREATE INDEX reservations_by_customer ON inventory.reservations (store_id, customer_id, number)
  WHERE customer_id IS NOT NULL;
CREATE INDEX reservations_by_time ON inventory.reservations (store_id, created_at, number)
  WHERE number % 64 = 0;
CREATE INDEX reservations_open ON inventory.reservations
  USING gin (skus, locations) WITH (gin_pending_list_limit = 512)
  WHERE state IN ('held', 'confirmed');
CREATE INDEX reservations_closed ON inventory.reservations
  USING gin (skus) WITH (gin_pending_list_limit = 512)
  WHERE state IN ('expired', 'fulfilled', 'released');
ANALYZE inventory.reservations;
