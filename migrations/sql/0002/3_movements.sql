-- lua/lib/journal/entry.lua describes these.
ALTER TABLE inventory.movements RENAME shipped_at TO happened_at;
ALTER TABLE inventory.movements ADD reported bigint, ADD operation_id text COLLATE "C";
