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
  settings jsonb NOT NULL
    DEFAULT '{"rate_limit": 100, "rate_window_seconds": 60, "last_ticket": 0}',
  last_order bigint NOT NULL DEFAULT 0,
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
  number integer NOT NULL,
  priority integer NOT NULL,
  name text,
  sellable boolean NOT NULL,
  explicit_only boolean NOT NULL,
  PRIMARY KEY (store_id, code)
);

-- A SKU's record, described in lua/lib/stock.lua, without its levels.
CREATE TABLE inventory.skus (
  store_id bigint,
  sku text COLLATE "C",
  policy jsonb NOT NULL,
  backordered bigint CHECK (backordered > 0),
  low boolean,
  out boolean,
  kits integer,
  cover jsonb,
  PRIMARY KEY (store_id, sku)
);

CREATE INDEX skus_low ON inventory.skus (store_id, sku) WHERE low;
CREATE INDEX skus_out ON inventory.skus (store_id, sku) WHERE out;
CREATE INDEX skus_to_cover ON inventory.skus (store_id, sku) WHERE cover IS NOT NULL;

CREATE TABLE inventory.levels (
  store_id bigint,
  sku text COLLATE "C",
  location text COLLATE "C",
  on_hand bigint NOT NULL CHECK (on_hand >= 0),
  reserved bigint NOT NULL CHECK (reserved >= 0),
  counted_ms bigint,
  short boolean NOT NULL GENERATED ALWAYS AS (on_hand < reserved) STORED,
  PRIMARY KEY (store_id, sku, location)
) WITH (fillfactor = 80);

CREATE INDEX levels_by_location ON inventory.levels (location, store_id, sku);
CREATE INDEX levels_short ON inventory.levels (store_id, sku) WHERE short;

-- `record` is JSON, described in lua/lib/orders.lua. As jsonb it would double what the row costs
-- to write. The other columns repeat what is searched by.
-- Vacuum goes by a count of rows, so that the sweeper's index stays small as history grows.
CREATE TABLE inventory.reservations (
  store_id bigint,
  order_id text COLLATE "C",
  number bigint NOT NULL, -- Rises in the order of creation.
  expires_at timestamptz,
  state text COLLATE "C" NOT NULL,
  customer_id text COLLATE "C",
  movement_ids int8multirange NOT NULL, -- Its movements are among these: no index on them is needed.
  names text[] COLLATE "C" NOT NULL, -- Its SKUs and parts, and, after a space, where it holds units.
  record text NOT NULL,
  PRIMARY KEY (store_id, order_id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 200000);

CREATE INDEX reservations_due ON inventory.reservations (expires_at, store_id)
  WHERE state = 'held';
-- The condition is always true. It keeps the index from queries that name no state: a plan made
-- while the table was small would take it for the primary key, and read the whole store.
CREATE INDEX reservations_by_state ON inventory.reservations (store_id, state, number)
  WHERE state IN ('held', 'confirmed', 'expired', 'fulfilled', 'released');
CREATE INDEX reservations_by_customer ON inventory.reservations (store_id, customer_id, number)
  WHERE customer_id IS NOT NULL;

-- Open orders have an index of their own, so that finding them costs the same whatever the history.
-- The short pending lists keep any one commit from paying for a long merge.
CREATE INDEX reservations_open ON inventory.reservations
  USING gin (names) WITH (gin_pending_list_limit = 512)
  WHERE state IN ('held', 'confirmed');
CREATE INDEX reservations_closed ON inventory.reservations
  USING gin (names) WITH (gin_pending_list_limit = 512)
  WHERE state IN ('expired', 'fulfilled', 'released');

-- Each SKU's queue of backorders, oldest first.
CREATE TABLE inventory.backorders (
  store_id bigint,
  sku text COLLATE "C",
  ticket bigint,
  order_id text COLLATE "C" NOT NULL,
  PRIMARY KEY (store_id, sku, ticket)
);

CREATE TABLE inventory.operations (
  store_id bigint,
  key text COLLATE "C",
  fingerprint text NOT NULL,
  result jsonb,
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
  shipped_at timestamptz,
  PRIMARY KEY (store_id, id)
);

CREATE INDEX movements_by_sku ON inventory.movements (store_id, sku, id);
CREATE INDEX movements_without_order ON inventory.movements (store_id, sku, id)
  WHERE order_id IS NULL;
CREATE INDEX movements_by_kind ON inventory.movements (store_id, kind, id) WHERE order_id IS NULL;

-- One row holds all the events of one journal entry, as lua/lib/entry.lua describes them. Its
-- first event is number `first_id`. A row an event would double what an order costs to commit.
CREATE TABLE inventory.events (
  store_id bigint,
  last_id bigint,
  first_id bigint NOT NULL,
  at timestamptz NOT NULL,
  has_alerts boolean NOT NULL,
  items text NOT NULL,
  PRIMARY KEY (store_id, last_id)
);

ALTER TABLE inventory.events ALTER items SET STORAGE EXTERNAL;

CREATE INDEX events_with_alerts ON inventory.events (store_id, last_id) WHERE has_alerts;

CREATE TABLE inventory.alert_cursors (
  store_id bigint PRIMARY KEY,
  last_sent bigint NOT NULL DEFAULT 0
);
