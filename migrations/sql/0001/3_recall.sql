-- The one clock that deadlines are set and judged by.
CREATE FUNCTION inventory.clock() RETURNS timestamptz
LANGUAGE sql STABLE AS 'SELECT statement_timestamp()';

-- A SKU's record, as lua/lib/stock.lua describes it.
CREATE FUNCTION inventory.stock_record(store bigint, wanted text) RETURNS jsonb
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
BEGIN
  RETURN (
    SELECT jsonb_strip_nulls(to_jsonb(skus)) - 'store_id' - 'sku' || jsonb_build_object('levels', (
      SELECT coalesce(jsonb_object_agg(location, jsonb_build_object(
        'on_hand', on_hand, 'reserved', reserved)), '{}')
      FROM inventory.levels WHERE store_id = store AND sku = wanted))
    FROM inventory.skus WHERE store_id = store AND sku = wanted);
END
$$;

-- The store's own record, as lua/lib/store.lua describes it.
CREATE FUNCTION inventory.store_record(store bigint) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_object('locations', jsonb_agg(
    jsonb_strip_nulls(to_jsonb(locations)) - 'store_id' ORDER BY priority, code))
  FROM inventory.locations WHERE store_id = store
$$;

-- A store's head, the time and the named records, all from one snapshot.
-- A plan made while the tables were empty would scan them for as long as the connection lasts.
CREATE FUNCTION inventory.recall(store bigint, names text[])
RETURNS TABLE (generation text, seq bigint, token text, starting boolean, now_ms bigint, records text)
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
  RETURN QUERY
  SELECT head.generation, head.seq, head.token, head.seq = head.start_seq,
    greatest(head.at_ms, floor(extract(epoch FROM inventory.clock()) * 1000)::bigint),
    (SELECT coalesce(json_object_agg(wanted, (CASE left(wanted, 2)
        WHEN 'o:' THEN (SELECT record FROM inventory.reservations
                        WHERE store_id = store AND order_id = substr(wanted, 3))
        WHEN 'p:' THEN (SELECT jsonb_build_object('fingerprint', fingerprint)
                        FROM inventory.operations
                        WHERE store_id = store AND key = substr(wanted, 3))
        WHEN 's:' THEN inventory.stock_record(store, substr(wanted, 3))
        WHEN 't:' THEN inventory.store_record(store)
      END)::text)::text, '{}')
     FROM unnest(names) AS wanted)
  FROM inventory.stores AS head WHERE head.id = store;
END
$$;
