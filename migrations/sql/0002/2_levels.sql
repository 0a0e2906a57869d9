-- Quantities become exact decimals. lua/lib/stock/stock.lua describes the new columns.
ALTER TABLE inventory.levels RENAME TO old_levels;

-- Unlike an integer, a numeric can be infinite or NaN, which sorts above infinity.
CREATE TABLE inventory.levels (
  store_id bigint NOT NULL,
  counted_ms bigint,
  short boolean NOT NULL GENERATED ALWAYS AS (on_hand < reserved) STORED,
  low boolean,
  out boolean,
  sku text COLLATE "C" NOT NULL,
  location text COLLATE "C" NOT NULL,
  on_hand numeric NOT NULL,
  reserved numeric NOT NULL,
  shortfall numeric,
  CHECK (on_hand >= 0 AND reserved >= 0 AND shortfall > 0 AND greatest(on_hand, reserved) < 'Infinity')
) WITH (fillfactor = 80);

INSERT INTO inventory.levels (store_id, counted_ms, sku, location, on_hand, reserved)
SELECT store_id, counted_ms, sku, location, on_hand, reserved FROM inventory.old_levels;

DROP TABLE inventory.old_levels;
ALTER TABLE inventory.levels ADD PRIMARY KEY (store_id, sku, location);
CREATE INDEX levels_by_location ON inventory.levels (location, store_id, sku);
CREATE INDEX levels_short ON inventory.levels (store_id, sku) WHERE short;
CREATE INDEX levels_low ON inventory.levels (location, store_id, sku) WHERE low;
CREATE INDEX levels_out ON inventory.levels (location, store_id, sku) WHERE out;
ANALYZE inventory.levels;
