-- Ids compare byte by byte. Tables that the commit function writes have no foreign keys, which
-- would cost a lookup a row: it is their only writer, and `inventory verify` checks them.

-- A store and its head. Ids are random, so that databases which share a Redis share no keys.
CREATE TABLE inventory.stores (
  id bigint PRIMARY KEY DEFAULT floor(random() * 1e14),
  name text COLLATE "C" NOT NULL UNIQUE,
  generation text NOT NULL DEFAULT gen_random_uuid(),
  start_seq bigint NOT NULL DEFAULT 0,
  seq bigint NOT NULL DEFAULT 0,
  token text NOT NULL DEFAULT gen_random_uuid(),
  at_ms bigint NOT NULL DEFAULT 0,
  last_movement bigint NOT NULL DEFAULT 0,
  last_event bigint NOT NULL DEFAULT 0,
  last_alert bigint NOT NULL DEFAULT 0, -- `last_id` of the newest row of events with an alert
  changed_at timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 50);

CREATE TABLE inventory.tokens (
  store_id bigint,
  seq bigint,
  token text NOT NULL,
  committed_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (store_id, seq)
);

CREATE TABLE inventory.api_keys (
  id text COLLATE "C" PRIMARY KEY,
  digest bytea NOT NULL UNIQUE,
  store_id bigint NOT NULL REFERENCES inventory.stores,
  role text NOT NULL,
  name text,
  created_at timestamptz NOT NULL DEFAULT now(),
  revoked_at timestamptz
);

CREATE TABLE inventory.locations (
  store_id bigint,
  code text COLLATE "C",
  priority integer NOT NULL,
  PRIMARY KEY (store_id, code)
);

CREATE TABLE inventory.skus (
  store_id bigint,
  sku text COLLATE "C",
  low_stock_threshold bigint NOT NULL,
  PRIMARY KEY (store_id, sku)
);

CREATE TABLE inventory.levels (
  store_id bigint,
  sku text COLLATE "C",
  location text COLLATE "C",
  on_hand bigint NOT NULL CHECK (on_hand >= 0),
  reserved bigint NOT NULL CHECK (reserved >= 0),
  PRIMARY KEY (store_id, sku, location)
) WITH (fillfactor = 80);

-- `record` is described in lua/lib/orders.lua. The other columns repeat what is searched by.
-- Vacuum goes by a count of rows, so that the sweeper's index stays small as history grows.
CREATE TABLE inventory.reservations (
  store_id bigint,
  order_id text COLLATE "C",
  state text NOT NULL,
  expires_at timestamptz,
  record jsonb NOT NULL,
  PRIMARY KEY (store_id, order_id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 200000);

CREATE INDEX reservations_due ON inventory.reservations (expires_at, store_id)
  WHERE state = 'held';

CREATE TABLE inventory.operations (
  store_id bigint,
  key text COLLATE "C",
  fingerprint text NOT NULL,
  PRIMARY KEY (store_id, key)
);

-- Movements and events are numbered per store, in commit order and without gaps.
CREATE TABLE inventory.movements (
  store_id bigint,
  id bigint,
  at timestamptz NOT NULL,
  on_hand_delta bigint NOT NULL,
  reserved_delta bigint NOT NULL,
  sku text COLLATE "C" NOT NULL,
  location text COLLATE "C",
  kind text NOT NULL,
  order_id text COLLATE "C",
  reason text,
  actor text NOT NULL,
  PRIMARY KEY (store_id, id)
);

CREATE INDEX movements_by_sku ON inventory.movements (store_id, sku, id);

-- One row holds all the events of one journal entry, as a JSON array of {type, ...fields}. Its
-- first event is number `first_id`. A row an event would double what an order costs to commit.
CREATE TABLE inventory.events (
  store_id bigint,
  last_id bigint,
  first_id bigint NOT NULL,
  at timestamptz NOT NULL,
  has_alerts boolean NOT NULL,
  items jsonb NOT NULL,
  PRIMARY KEY (store_id, last_id)
);

ALTER TABLE inventory.events ALTER items SET STORAGE EXTERNAL;

CREATE INDEX events_with_alerts ON inventory.events (store_id, last_id) WHERE has_alerts;

CREATE TABLE inventory.alert_cursors (
  store_id bigint PRIMARY KEY,
  last_sent bigint NOT NULL DEFAULT 0
);
