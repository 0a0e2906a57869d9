-- The new store's id, or null when the name is taken.
CREATE FUNCTION inventory.create_store(store_name text) RETURNS bigint
LANGUAGE sql AS $$
  WITH store AS (
    INSERT INTO inventory.stores (name, origin) SELECT store_name, origin FROM inventory.origin
    ON CONFLICT (name) DO NOTHING RETURNING id
  ), location AS (
    INSERT INTO inventory.locations (store_id, code, number, priority, sellable, explicit_only)
    SELECT id, 'default', 1, 0, true, false FROM store
  ), cursor AS (
    INSERT INTO inventory.alert_cursors (store_id) SELECT id FROM store
  )
  SELECT id FROM store
$$;
