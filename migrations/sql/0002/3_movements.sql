-- Quantities become exact decimals. lua/lib/journal/entry.lua describes the new columns.
-- The widest fixed columns come first, so that none is padded.
CREATE TYPE inventory.movement_kind AS ENUM (
  'restock', 'adjust', 'count', 'transfer', 'reserve', 'amend', 'cover', 'release', 'expire',
  'fulfil', 'return');

ALTER TABLE inventory.movements RENAME TO old_movements;

CREATE TABLE inventory.movements (
  store_id bigint NOT NULL,
  id bigint NOT NULL,
  at timestamptz NOT NULL,
  happened_at timestamptz,
  kind inventory.movement_kind NOT NULL,
  on_hand_delta numeric NOT NULL,
  reserved_delta numeric NOT NULL,
  reported numeric,
  sku text COLLATE "C" NOT NULL,
  location text COLLATE "C",
  order_id text COLLATE "C",
  operation_id text COLLATE "C",
  actor text NOT NULL,
  reason text
);

-- A movement's request is known if it was its order's only fulfilment or only return, or if it was
-- an import, whose id is in the reason unless that was cut at 255 characters.
INSERT INTO inventory.movements (store_id, id, at, happened_at, kind, on_hand_delta, reserved_delta,
  sku, location, order_id, operation_id, actor, reason)
SELECT old.store_id, old.id, at, shipped_at, old.kind::inventory.movement_kind, on_hand_delta,
  reserved_delta, sku, location, old.order_id, coalesce(lone.id, imports.id), actor, reason
FROM inventory.old_movements AS old
LEFT JOIN (
  SELECT store_id, CASE WHEN starts_with(name, 'p:fulfil') THEN 'fulfil' ELSE 'return' END AS kind,
    split_part(name, E'\t', 2) AS order_id, min(split_part(name, E'\t', 3)) AS id
  FROM inventory.records WHERE name LIKE E'p:fulfil\t%' OR name LIKE E'p:take\\_back\t%'
  GROUP BY 1, 2, 3 HAVING count(*) = 1
) AS lone ON (lone.store_id, lone.order_id, lone.kind) = (old.store_id, old.order_id, old.kind)
LEFT JOIN inventory.imports ON imports.store_id = old.store_id AND reason = 'import ' || imports.id
  AND old.kind = 'count' AND length(reason) < 255 AND old.id > imports.last_movement;

DROP TABLE inventory.old_movements;
ALTER TABLE inventory.movements ADD PRIMARY KEY (store_id, id);
CREATE INDEX movements_by_sku ON inventory.movements (store_id, sku, id);
CREATE INDEX movements_without_order ON inventory.movements (store_id, sku, id)
  WHERE order_id IS NULL;
CREATE INDEX movements_by_kind ON inventory.movements (store_id, kind, id) WHERE order_id IS NULL;
ANALYZE inventory.movements;
