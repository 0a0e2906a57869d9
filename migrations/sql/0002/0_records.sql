-- Every record that has no table of its own goes to one table, so a new kind needs no revision.
-- Besides operations, it starts with a record for each part of each kit.
CREATE TABLE inventory.records (
  store_id bigint NOT NULL,
  created_at timestamptz, -- Null if it is from before this revision.
  name text COLLATE "C" NOT NULL,
  record jsonb NOT NULL
);

INSERT INTO inventory.records (store_id, name, record)
SELECT store_id, 'p:' || key,
  jsonb_strip_nulls(jsonb_build_object('fingerprint', fingerprint, 'result', result))
FROM inventory.operations
UNION ALL
SELECT store_id, 'k:' || (part ->> 'sku') || E'\t' || sku, '{}'
FROM inventory.skus, jsonb_array_elements(policy -> 'components') AS part;

DROP TABLE inventory.operations;
ALTER TABLE inventory.records ADD PRIMARY KEY (store_id, name);
ANALYZE inventory.records;
