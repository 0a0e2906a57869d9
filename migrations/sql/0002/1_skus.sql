-- A SKU's record becomes one value, which lua/lib/stock/stock.lua describes, so a new field needs
-- no revision. The generated columns are what is searched by: an index on `record` itself would
-- make every change to it touch every index.
ALTER TABLE inventory.skus RENAME TO old_skus;

CREATE TABLE inventory.skus (
  store_id bigint NOT NULL,
  kit_pass bigint GENERATED ALWAYS AS ((record -> 'kit_pass' -> 'number')::bigint) STORED,
  cover_pass bigint GENERATED ALWAYS AS ((record -> 'cover' -> 'pass')::bigint) STORED,
  active boolean NOT NULL GENERATED ALWAYS AS (NOT record @> '{"policy": {"active": false}}') STORED,
  low boolean NOT NULL GENERATED ALWAYS AS (
    record ? 'low' AND NOT record @> '{"policy": {"active": false}}') STORED,
  out boolean NOT NULL GENERATED ALWAYS AS (
    record ? 'out' AND NOT record @> '{"policy": {"active": false}}') STORED,
  renamed boolean NOT NULL GENERATED ALWAYS AS (record ? 'code') STORED,
  sku text COLLATE "C" NOT NULL,
  code text COLLATE "C" GENERATED ALWAYS AS (
    CASE WHEN NOT record ? 'deleted' THEN coalesce(record ->> 'code', sku) END) STORED,
  record jsonb NOT NULL CHECK ((record -> 'backordered')::numeric > 0)
) WITH (fillfactor = 90);

-- `announced` is the figure that subscribers last heard, by the rule that held then. They have
-- never heard a kit's.
INSERT INTO inventory.skus (store_id, sku, record)
SELECT store_id, sku, jsonb_strip_nulls(jsonb_build_object(
  'policy', policy, 'backordered', backordered, 'low', low, 'out', old_skus.out, 'kits', kits,
  'cover', cover, 'kit_skus', few.kit_skus, 'announced', CASE
    WHEN policy ? 'components' THEN NULL
    WHEN policy ? 'tracked' THEN 'false'
    ELSE to_jsonb(coalesce(free, 0) - coalesce(backordered, 0)
      - coalesce((policy -> 'safety_stock')::bigint, 0))
  END))
FROM inventory.old_skus
LEFT JOIN (SELECT store_id, part ->> 'sku' COLLATE "C" AS sku, jsonb_agg(kit.sku) AS kit_skus
           FROM inventory.old_skus AS kit, jsonb_array_elements(policy -> 'components') AS part
           GROUP BY 1, 2 HAVING count(*) <= 10) AS few USING (store_id, sku)
LEFT JOIN (SELECT levels.store_id, sku, sum(on_hand - reserved) AS free
           FROM inventory.levels JOIN inventory.locations
             ON locations.store_id = levels.store_id AND code = location
           WHERE sellable GROUP BY 1, 2) AS shelved USING (store_id, sku)
ORDER BY 1, 2;

DROP TABLE inventory.old_skus;
ALTER TABLE inventory.skus ADD PRIMARY KEY (store_id, sku);
CREATE UNIQUE INDEX skus_by_code ON inventory.skus (store_id, code) WHERE code IS NOT NULL;
CREATE INDEX skus_renamed ON inventory.skus (store_id, code) WHERE renamed;
CREATE INDEX skus_low ON inventory.skus (store_id, code) WHERE low;
CREATE INDEX skus_out ON inventory.skus (store_id, code) WHERE out;
CREATE INDEX skus_inactive ON inventory.skus (store_id, code) WHERE NOT active;
CREATE INDEX skus_to_cover ON inventory.skus (store_id, cover_pass) WHERE cover_pass IS NOT NULL;
CREATE INDEX skus_with_kit_pass ON inventory.skus (store_id, kit_pass) WHERE kit_pass IS NOT NULL;
ANALYZE inventory.skus;

-- `available` has a new meaning. A review of every SKU marks what is low or out by it, and tells
-- subscribers of each figure that differs.
UPDATE inventory.stores SET settings = settings || jsonb_build_object(
  'last_ticket', (settings -> 'last_ticket')::bigint + 1,
  'review', jsonb_build_object('pass', (settings -> 'last_ticket')::bigint + 1, 'after', ''))
WHERE EXISTS (SELECT FROM inventory.skus WHERE store_id = id);
