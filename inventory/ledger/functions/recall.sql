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
    -- As json: building a level as jsonb takes several times as long.
    SELECT (SELECT json_strip_nulls(json_object_agg(key, value))::text FROM (
        SELECT * FROM json_each(skus.record::json)
        UNION ALL
        SELECT 'levels', coalesce(json_object_agg(location, level), '{}')
        FROM inventory.levels,
          LATERAL (SELECT on_hand, reserved, counted_ms, shortfall, levels.low, levels.out) AS level
        WHERE store_id = store AND levels.sku = asked) AS fields),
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

-- The first of these SKUs: at least one, and no more once they have RECALL_LEVELS levels in all.
-- `with_parts` counts their parts too, each once.
CREATE FUNCTION inventory.first_skus(store bigint, wanted text[], with_parts boolean) RETURNS text[]
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
  size bigint := cardinality(wanted);
  more bigint;
  seen jsonb := '{}';
BEGIN
  IF with_parts THEN
    SELECT size + coalesce(sum((
      SELECT jsonb_array_length(record -> 'policy' -> 'components') FROM inventory.skus
      WHERE store_id = store AND sku = asked)), 0)
    INTO size FROM unnest(wanted) AS asked;
  END IF;
  IF size * (SELECT count(*) FROM inventory.locations WHERE store_id = store) <= {{RECALL_LEVELS}} THEN
    RETURN wanted;
  END IF;
  size := 0;
  FOR i IN 1 .. cardinality(wanted) LOOP
    SELECT coalesce(sum((SELECT greatest(1, count(*)) FROM inventory.levels
                         WHERE store_id = store AND sku = name)), 0),
      coalesce(seen || jsonb_object_agg(name, true) FILTER (WHERE is_part), seen)
    INTO more, seen
    FROM (SELECT wanted[i], false UNION ALL
          SELECT jsonb_array_elements(record -> 'policy' -> 'components') ->> 'sku', true
          FROM inventory.skus WHERE with_parts AND store_id = store AND sku = wanted[i]
    ) AS named (name, is_part) WHERE NOT seen ? name;
    -- A kit whose parts have all come already costs next to nothing.
    IF size >= {{RECALL_LEVELS}} AND (more > 1 OR NOT with_parts) THEN
      RETURN wanted[:i - 1];
    END IF;
    size := size + more;
  END LOOP;
  RETURN wanted;
END
$$;

-- The lines of a customer's orders that name any of these SKUs, for lua/lib/orders/purchases.lua.
-- Orders that were given up before anything shipped are left out: there may be many, and none counts.
CREATE FUNCTION inventory.purchases(store bigint, customer text, wanted text[]) RETURNS json
LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
DECLARE
  is_wanted jsonb := jsonb_object(wanted, wanted);
  total integer := 0;
  listed json[] := '{}';
  theirs record;
BEGIN
  FOR theirs IN
    SELECT size, json_build_object('order_id', order_id, 'state', state, 'lines', lines) AS brief
    -- In an order that only the customer's index gives, however small the table was when planned.
    FROM (SELECT * FROM inventory.reservations WHERE store_id = store AND customer_id = customer
          ORDER BY number) AS orders,
      LATERAL (
        SELECT count(*) AS size, json_agg(line - '{allocations, waiting, released, shipped}'::text[]) AS lines
        FROM jsonb_array_elements(record::jsonb -> 'lines') AS line
        WHERE (state NOT IN ('expired', 'released') OR line ? 'fulfilled')
          AND (is_wanted ? (line ->> 'sku') OR line ? 'components' AND EXISTS (
            SELECT FROM jsonb_array_elements(line -> 'components') AS part
            WHERE is_wanted ? (part ->> 'sku')))) AS found
    WHERE skus && wanted AND size > 0
  LOOP
    total := total + theirs.size;
    IF total > {{PURCHASED_LINES}} THEN
      RETURN '{"too_many": true}';
    END IF;
    listed := array_append(listed, theirs.brief);
  END LOOP;
  RETURN json_build_object('orders', listed);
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

-- What has physically moved at each of a SKU's levels from a time on, by location, for
-- lua/lib/stock/counting.lua. It reads only the SKU's movements since then.
CREATE FUNCTION inventory.moved_since(store bigint, since_ms bigint, wanted text)
RETURNS jsonb LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
DECLARE
  since timestamptz := to_timestamp(since_ms / 1000.0);
  last_before bigint := inventory.last_movement_before(store, since, wanted);
BEGIN
  RETURN (
    SELECT jsonb_object_agg(location, units) FROM (
      SELECT location, sum(coalesce(reported, on_hand_delta)) AS units
      FROM (SELECT * FROM inventory.movements
            WHERE store_id = store AND (sku, id) > (wanted, last_before) AND sku <= wanted
            ORDER BY sku, id) AS later
      WHERE coalesce(reported, on_hand_delta) <> 0 AND kind <> 'count'
        AND coalesce(happened_at, at) >= since
      GROUP BY location) AS moved);
END
$$;

-- Any record but a SKU's or an order's: one that is worked out from other tables, or a stored one.
CREATE FUNCTION inventory.other_record(store bigint, wanted text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
  part text[] := string_to_array(substr(wanted, 3), E'\t');
BEGIN
  CASE left(wanted, 2)
    WHEN 't:' THEN RETURN inventory.store_record(store);
    WHEN 'c:' THEN RETURN inventory.purchases(store, part[1], part[2:]);
    WHEN 'm:' THEN RETURN inventory.moved_since(store, part[1]::bigint, part[2]);
    ELSE RETURN (SELECT record FROM inventory.records WHERE store_id = store AND name = wanted);
  END CASE;
END
$$;

-- A store's head, the time, the first of these SKUs' records and the other named ones. It is stable,
-- so all its statements see one snapshot. For a store that does not exist, `generation` is null.
-- With `may_stop`, `records` is null if the others are too large or take too long.
-- A plan made while the tables were empty would scan them for as long as the connection lasts.
-- Every write starts here, so this is where a worker of another release is turned away. The defaults
-- are so that the first release's are too, and answer 503.
CREATE FUNCTION inventory.recall(store bigint, skus text[], others text[],
  may_stop boolean DEFAULT false, digest text DEFAULT '',
  OUT generation text, OUT seq bigint, OUT token text, OUT starting boolean, OUT now_ms bigint,
  OUT clock_ms bigint, OUT has_standby boolean, OUT records text)
LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
  stop_at timestamptz := CASE WHEN may_stop THEN clock_timestamp() + interval '{{RECALL_MS}} ms' END;
BEGIN
  IF digest <> '{digest}' THEN
    RAISE object_not_in_prerequisite_state USING MESSAGE = 'another release has migrated the database';
  END IF;
  clock_ms := floor(extract(epoch FROM inventory.clock()) * 1000);
  has_standby := current_setting('synchronous_standby_names') <> '';
  IF cardinality(skus) > {{RECALL_LEVELS}} / {{LOCATIONS}} THEN
    skus := inventory.first_skus(store, skus, with_parts => false);
  END IF;
  SELECT head.generation, head.seq, head.token, head.seq = head.start_seq,
    greatest(head.at_ms, clock_ms), (
    SELECT CASE
      WHEN may_stop AND (bool_or(record = '')
        OR sum(octet_length(record)) FILTER (WHERE is_other) > {{RECALL_BYTES}}) THEN NULL
      ELSE coalesce(json_object_agg(name, record), '{}') END
    FROM (
      SELECT wanted, true, CASE
        WHEN clock_timestamp() > stop_at THEN ''
        WHEN starts_with(wanted, 'o:') THEN (
          SELECT record FROM inventory.reservations
          WHERE store_id = store AND order_id = substr(wanted, 3))
        ELSE inventory.other_record(store, wanted) END
      FROM unnest(others) AS wanted
      UNION ALL
      SELECT 's:' || sku, false, record FROM inventory.stock_records(store, skus) WHERE skus <> '{}'
    ) AS found (name, is_other, record))
  INTO generation, seq, token, starting, now_ms, records
  FROM inventory.stores AS head WHERE head.id = store;
END
$$;
