-- The one clock that deadlines are set and judged by.
CREATE FUNCTION inventory.clock() RETURNS timestamptz
LANGUAGE sql STABLE AS 'SELECT statement_timestamp()';

-- Each SKU's record as lua/lib/stock/stock.lua describes it, or null.
CREATE FUNCTION inventory.stock_records(store bigint, wanted text[])
RETURNS TABLE (sku text, record text, components jsonb) LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
  RETURN QUERY
  SELECT asked, found.* FROM unnest(wanted) AS asked LEFT JOIN LATERAL (
    SELECT (skus.record || jsonb_build_object('levels', (
        SELECT coalesce(jsonb_object_agg(location, jsonb_strip_nulls(jsonb_build_object(
          'on_hand', on_hand, 'reserved', reserved, 'counted_ms', counted_ms,
          'shortfall', shortfall, 'low', levels.low, 'out', levels.out))), '{}')
        FROM inventory.levels WHERE store_id = store AND levels.sku = asked)))::text,
      skus.record -> 'policy' -> 'components'
    FROM inventory.skus WHERE store_id = store AND skus.sku = asked LIMIT 1) AS found ON true;
END
$$;

-- The store's own record, as lua/lib/stock/store.lua describes it.
CREATE FUNCTION inventory.store_record(store bigint) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_object('settings', settings, 'locations', (
    SELECT jsonb_agg(jsonb_strip_nulls(to_jsonb(locations)) - 'store_id' ORDER BY priority, number)
    FROM inventory.locations WHERE store_id = store))
  FROM inventory.stores WHERE id = store
$$;

-- The lines of a customer's orders that name a SKU, for lua/lib/orders/purchases.lua. Orders that were
-- given up before anything shipped are left out: there may be many, and none counts.
CREATE FUNCTION inventory.purchases(store bigint, customer text, wanted text) RETURNS jsonb
LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
BEGIN
  RETURN (
    SELECT jsonb_build_object('orders', coalesce(jsonb_agg(
      jsonb_build_object('order_id', order_id, 'state', state, 'lines', lines)), '[]'))
    -- In an order that only the customer's index gives, however small the table was when planned.
    FROM (SELECT * FROM inventory.reservations WHERE store_id = store AND customer_id = customer
          ORDER BY number) AS theirs,
      jsonb_path_query_array(record::jsonb,
        '$.lines[*] ? (@.sku == $sku || @.components[*].sku == $sku)',
        jsonb_build_object('sku', wanted)) AS lines
    WHERE wanted = ANY (skus)
      AND (state NOT IN ('expired', 'released') OR lines @? '$[*].fulfilled'));
END
$$;

-- The id of a SKU's last movement that was booked before a time, or 0. Times rise with ids.
CREATE FUNCTION inventory.last_movement_before(store bigint, since timestamptz, wanted text)
RETURNS bigint LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
BEGIN
  -- A range of one SKU leaves the SKU's index as the only one that gives this order.
  RETURN coalesce((
    SELECT id FROM inventory.movements
    WHERE store_id = store AND sku >= wanted AND sku <= wanted AND at < since
    ORDER BY sku DESC, id DESC LIMIT 1), 0);
END
$$;

-- What has physically moved at a level from a time on, for lua/lib/stock/counting.lua. It reads only
-- the SKU's movements since then.
CREATE FUNCTION inventory.moved_since(store bigint, since_ms bigint, wanted text, place text)
RETURNS jsonb LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
DECLARE
  since timestamptz := to_timestamp(since_ms / 1000.0);
  last_before bigint := inventory.last_movement_before(store, since, wanted);
BEGIN
  RETURN (
    SELECT jsonb_build_object('delta', coalesce(sum(coalesce(reported, on_hand_delta)), 0))
    FROM (SELECT * FROM inventory.movements
          WHERE store_id = store AND (sku, id) > (wanted, last_before) AND sku <= wanted
          ORDER BY sku, id) AS later
    WHERE location = place AND kind <> 'count' AND coalesce(happened_at, at) >= since);
END
$$;

-- Any record but a SKU's or an order's: one that is worked out from other tables, or a stored one.
CREATE FUNCTION inventory.other_record(store bigint, wanted text) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
  part text[] := string_to_array(substr(wanted, 3), E'\t');
BEGIN
  CASE left(wanted, 2)
    WHEN 't:' THEN RETURN inventory.store_record(store);
    WHEN 'c:' THEN RETURN inventory.purchases(store, part[1], part[2]);
    WHEN 'm:' THEN RETURN inventory.moved_since(store, part[1]::bigint, part[2], part[3]);
    ELSE RETURN (SELECT record FROM inventory.records WHERE store_id = store AND name = wanted);
  END CASE;
END
$$;

-- A store's head, the time, these SKUs' records and the other named ones. It is stable, so all its
-- statements see one snapshot. For a store that does not exist, `generation` is null.
-- A plan made while the tables were empty would scan them for as long as the connection lasts.
CREATE FUNCTION inventory.recall(store bigint, skus text[], others text[],
  OUT generation text, OUT seq bigint, OUT token text, OUT starting boolean, OUT now_ms bigint,
  OUT clock_ms bigint, OUT has_standby boolean, OUT records text)
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
  clock_ms := floor(extract(epoch FROM inventory.clock()) * 1000);
  has_standby := current_setting('synchronous_standby_names') <> '';
  SELECT head.generation, head.seq, head.token, head.seq = head.start_seq,
    greatest(head.at_ms, clock_ms), (
    SELECT coalesce(json_object_agg(name, record), '{}') FROM (
      SELECT wanted, CASE WHEN starts_with(wanted, 'o:')
        THEN (SELECT record FROM inventory.reservations
              WHERE store_id = store AND order_id = substr(wanted, 3))
        ELSE inventory.other_record(store, wanted)::text END
      FROM unnest(others) AS wanted
      UNION ALL
      SELECT 's:' || sku, record FROM inventory.stock_records(store, skus) WHERE skus <> '{}'
    ) AS found (name, record))
  INTO generation, seq, token, starting, now_ms, records
  FROM inventory.stores AS head WHERE head.id = store;
END
$$;
