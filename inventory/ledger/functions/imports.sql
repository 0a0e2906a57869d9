-- The units at a level that were paid for and had not left it, at a time: what paid orders hold
-- there now, less what they have taken or given up since.
CREATE FUNCTION inventory.unshipped_at(store bigint, at_ms bigint, wanted text, place text,
  has_reserved boolean)
RETURNS numeric LANGUAGE plpgsql STABLE AS $$
DECLARE
  since timestamptz := to_timestamp(at_ms / 1000.0);
  last_before bigint := inventory.last_movement_before(store, since, wanted);
BEGIN
  RETURN (
    -- By the SKU alone, or the planner may walk all of the store's paid orders.
    WITH naming AS MATERIALIZED (
      SELECT store_id, state, order_id, record FROM inventory.reservations
      WHERE has_reserved AND state IN ('held', 'confirmed') AND skus @> ARRAY[wanted]
    ), holdings AS (
      SELECT order_id, (held -> 'quantity')::numeric * (part -> 'quantity')::numeric AS units
      FROM naming, jsonb_array_elements(record::jsonb -> 'lines') AS line,
        jsonb_array_elements(line -> 'allocations') AS held,
        jsonb_array_elements(coalesce(line -> 'components',
          jsonb_build_array(line || '{"quantity": 1}'))) AS part
      WHERE store_id = store AND state = 'confirmed' AND held ->> 'location' = place
        AND part ->> 'sku' = wanted AND NOT part ? 'untracked'
      UNION ALL
      SELECT order_id, -reserved_delta FROM inventory.movements
      WHERE store_id = store AND sku = wanted AND (sku, id) > (wanted, last_before)
        AND location = place AND reserved_delta <> 0 AND coalesce(happened_at, at) >= since
    )
    SELECT coalesce(sum(units), 0)
    FROM (SELECT order_id, sum(units) AS units FROM holdings GROUP BY order_id) AS orders
    WHERE units > 0 AND at_ms > (
      SELECT coalesce(record::json ->> 'confirmed_ms', CASE
        WHEN state IN ('confirmed', 'fulfilled') THEN record::json ->> 'created_ms' END)::bigint
      FROM inventory.reservations WHERE store_id = store AND order_id = orders.order_id));
END
$$;

-- How each of a chunk's levels stands, as `LevelFacts` in ledger/files/level_facts.py describes.
-- An import fills these tables faster than they are analysed, so the plan must not go by size.
CREATE FUNCTION inventory.level_facts(
  store bigint, wanted text[], likenesses text[], may_lack_zeros boolean[], places text[],
  after_movements bigint[], exported_ms bigint[], unshipped_ms bigint, own_reason text)
RETURNS json LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
  RETURN (
    SELECT coalesce(json_agg(json_build_array(
      known.sku IS NOT NULL,
      CASE WHEN known.sku IS NULL THEN coalesce((
        SELECT sku FROM inventory.skus
        WHERE left(likeness, 255) = left(asked.likeness, 255) AND store_id + 0 = store
          AND likeness = asked.likeness LIMIT 1), (
        -- A spreadsheet reads no more than 15 digits as a whole number.
        SELECT sku FROM generate_series(length(asked.sku) + 1, 15) AS digits, LATERAL (
          SELECT sku FROM inventory.skus
          WHERE store_id = store AND sku = lpad(asked.sku, digits, '0') LIMIT 1) AS padded
        WHERE lacks_zeros LIMIT 1)) END,
      level.on_hand, coalesce(level.reserved, 0),
      coalesce(news.moved, 0), coalesce(news.missed, 0), coalesce(news.is_own, false),
      CASE WHEN known.sku IS NOT NULL AND place = 'default' AND coalesce(level.on_hand, 0) = 0 THEN (
        SELECT location FROM (
          SELECT location, on_hand FROM inventory.levels
          WHERE store_id = store AND sku = asked.sku OFFSET 0) AS others
        WHERE on_hand > 0 OR level.on_hand IS NULL ORDER BY on_hand DESC LIMIT 1) END,
      CASE WHEN unshipped_ms IS NULL OR level.on_hand IS NULL THEN 0
        ELSE inventory.unshipped_at(store, unshipped_ms, asked.sku, place, level.reserved > 0)
      END) ORDER BY number), '[]')
    FROM unnest(wanted, likenesses, may_lack_zeros, places, after_movements, exported_ms)
      WITH ORDINALITY AS asked (sku, likeness, lacks_zeros, place, after_movement, export_ms, number)
    LEFT JOIN LATERAL (
      SELECT sku FROM inventory.skus WHERE store_id = store AND sku = asked.sku LIMIT 1
    ) AS known ON true
    LEFT JOIN LATERAL (
      SELECT on_hand, reserved FROM inventory.levels
      WHERE known.sku IS NOT NULL AND store_id = store AND sku = asked.sku AND location = place
      LIMIT 1
    ) AS level ON true
    LEFT JOIN LATERAL (
      SELECT sum(on_hand_delta) AS moved,
        sum(on_hand_delta) FILTER (WHERE kind <> 'count' AND happened_at IS NULL
          AND at < to_timestamp(export_ms / 1000.0)) AS missed,
        bool_or(kind = 'count' AND reason = own_reason) AS is_own
      -- Comparing rows leaves the SKU's index as the only one that serves.
      FROM inventory.movements
      WHERE level.on_hand IS NOT NULL AND after_movement IS NOT NULL
        AND store_id = store AND sku = asked.sku
        AND (sku, id) > (asked.sku, after_movement) AND location = place
    ) AS news ON true);
END
$$;

-- These SKUs' records and the other named ones, by name. Unlike a recall, it leaves none for later.
CREATE FUNCTION inventory.preview_records(store bigint, skus text[], others text[])
RETURNS json LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
  RETURN (
    SELECT json_object_agg(name, record::json) FROM (
      SELECT wanted, inventory.other_record(store, wanted) FROM unnest(others) AS wanted
      UNION ALL
      SELECT 's:' || sku, record FROM inventory.stock_records(store, skus) OFFSET 0
    ) AS found (name, record)
    WHERE record IS NOT NULL);
END
$$;

-- The next SKUs' levels for an export, as `Level` in ledger/files/exports.py describes, less what
-- has moved after `last_included`. Kits are left out, and a SKU with no level is zero at `default`.
CREATE FUNCTION inventory.export_page(
  store bigint, after_sku text, page_skus integer, last_included bigint)
RETURNS TABLE (last_sku text, levels json) LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan
SET jit = off AS $$
DECLARE
  has_news boolean := (SELECT last_movement > last_included FROM inventory.stores WHERE id = store);
BEGIN
  RETURN QUERY
  SELECT max(page.code), coalesce(json_agg(json_build_array(
      page.code, coalesce(level.location, 'default'),
      coalesce(level.on_hand, 0) - coalesce(news.on_hand, 0),
      coalesce(level.reserved, 0) - coalesce(news.reserved, 0),
      coalesce(page.policy ->> 'name', ''), page.policy -> 'low_stock_threshold')
    ORDER BY page.code, level.location) FILTER (WHERE NOT page.policy ? 'components'), '[]')
  FROM (SELECT sku, code, record -> 'policy' AS policy FROM inventory.skus
        WHERE store_id = store AND code > after_sku
        ORDER BY code LIMIT page_skus) AS page
  LEFT JOIN LATERAL (
    SELECT location, on_hand, reserved FROM inventory.levels AS stored
    WHERE store_id = store AND sku = page.sku ORDER BY location
  ) AS level ON true
  LEFT JOIN LATERAL (
    SELECT sum(on_hand_delta) AS on_hand, sum(reserved_delta) AS reserved FROM inventory.movements
    WHERE has_news AND store_id = store AND sku = page.sku AND (sku, id) > (page.sku, last_included)
      AND location = level.location
  ) AS news ON true;
END
$$;
