-- A SKU's record becomes one value, which lua/lib/stock/stock.lua describes, and every record that
-- has no table of its own goes to one table. A new field or kind of record then needs no revision.

CREATE TEMPORARY TABLE kit_parts ON COMMIT DROP AS
SELECT store_id, part ->> 'sku' COLLATE "C" AS sku, skus.sku AS kit
FROM inventory.skus, jsonb_array_elements(policy -> 'components') AS part;

CREATE TABLE inventory.records (
  store_id bigint NOT NULL,
  name text COLLATE "C" NOT NULL,
  created_at timestamptz, -- Null if it is from before this revision.
  record jsonb NOT NULL
);

INSERT INTO inventory.records (store_id, name, record)
SELECT store_id, 'p:' || key,
  jsonb_strip_nulls(jsonb_build_object('fingerprint', fingerprint, 'result', result))
FROM inventory.operations
UNION ALL
SELECT store_id, 'k:' || sku || E'\t' || kit, '{}' FROM kit_parts;

DROP TABLE inventory.operations;
ALTER TABLE inventory.records ADD PRIMARY KEY (store_id, name);

-- `announced` is the figure that subscribers last heard, by the rule that held then.
CREATE TEMPORARY TABLE sku_records ON COMMIT DROP AS
SELECT store_id, sku, jsonb_strip_nulls(jsonb_build_object(
  'policy', policy, 'backordered', backordered, 'low', low, 'out', skus.out, 'kits', kits,
  'cover', cover, 'kit_skus', few.kit_skus, 'announced', CASE
    WHEN policy ? 'components' OR policy ? 'tracked' THEN NULL
    ELSE coalesce(free, 0) - coalesce(backordered, 0) - coalesce((policy -> 'safety_stock')::bigint, 0)
  END)) AS record
FROM inventory.skus
LEFT JOIN (SELECT store_id, sku, jsonb_agg(kit) AS kit_skus FROM kit_parts
           GROUP BY 1, 2 HAVING count(*) <= 10) AS few USING (store_id, sku)
LEFT JOIN (SELECT levels.store_id, sku, sum(on_hand - reserved) AS free
           FROM inventory.levels JOIN inventory.locations
             ON locations.store_id = levels.store_id AND code = location
           WHERE sellable GROUP BY 1, 2) AS shelved USING (store_id, sku);

DROP TABLE inventory.skus;

-- The generated columns are what is searched by. An index on `record` itself would make every
-- change to it touch every index.
CREATE TABLE inventory.skus (
  store_id bigint NOT NULL,
  sku text COLLATE "C" NOT NULL,
  record jsonb NOT NULL CHECK ((record -> 'backordered')::numeric > 0),
  active boolean NOT NULL GENERATED ALWAYS AS (NOT record @> '{"policy": {"active": false}}') STORED,
  low boolean NOT NULL GENERATED ALWAYS AS (
    record ? 'low' AND NOT record @> '{"policy": {"active": false}}') STORED,
  out boolean NOT NULL GENERATED ALWAYS AS (
    record ? 'out' AND NOT record @> '{"policy": {"active": false}}') STORED,
  to_cover boolean NOT NULL GENERATED ALWAYS AS (record ? 'cover') STORED,
  kit_pass bigint GENERATED ALWAYS AS ((record -> 'kit_pass' -> 'number')::bigint) STORED
) WITH (fillfactor = 90);

INSERT INTO inventory.skus (store_id, sku, record) SELECT * FROM sku_records ORDER BY 1, 2;

ALTER TABLE inventory.skus ADD PRIMARY KEY (store_id, sku);
CREATE INDEX skus_low ON inventory.skus (store_id, sku) WHERE low;
CREATE INDEX skus_out ON inventory.skus (store_id, sku) WHERE out;
CREATE INDEX skus_inactive ON inventory.skus (store_id, sku) WHERE NOT active;
CREATE INDEX skus_to_cover ON inventory.skus (store_id, sku) WHERE to_cover;
CREATE INDEX skus_with_kit_pass ON inventory.skus (store_id, kit_pass) WHERE kit_pass IS NOT NULL;
