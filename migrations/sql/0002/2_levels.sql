-- lua/lib/stock/stock.lua describes these.
ALTER TABLE inventory.levels ADD shortfall bigint CHECK (shortfall > 0), ADD low boolean, ADD out boolean;

CREATE INDEX levels_low ON inventory.levels (location, store_id, sku) WHERE low;
CREATE INDEX levels_out ON inventory.levels (location, store_id, sku) WHERE out;

-- `available` has a new meaning. A review of every SKU marks what is low or out by it, and tells
-- subscribers of each figure that differs. What Redis holds is abandoned.
UPDATE inventory.stores
SET generation = gen_random_uuid(), start_seq = seq, settings = settings || CASE
  WHEN EXISTS (SELECT FROM inventory.skus WHERE store_id = id) THEN jsonb_build_object(
    'last_ticket', (settings -> 'last_ticket')::bigint + 1,
    'review', jsonb_build_object('pass', (settings -> 'last_ticket')::bigint + 1, 'after', ''))
  ELSE '{}' END;
