-- How each of a chunk's levels stands, as `Standing` in ledger/files/imports.py describes.
-- An import fills these tables faster than they are analysed, so the plan must not go by size.
CREATE FUNCTION inventory.standings(
  store bigint, wanted text[], places text[], after_movement bigint, as_of_ms bigint)
RETURNS json LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
  RETURN (
    SELECT coalesce(json_agg(json_build_array(
      known.policy IS NOT NULL, coalesce(known.policy ? 'components', false), level.on_hand,
      CASE WHEN level.on_hand IS NULL THEN 0 ELSE (
        -- Comparing rows leaves the SKU's index as the only one that serves.
        SELECT coalesce(sum(on_hand_delta), 0) FROM inventory.movements
        WHERE store_id = store AND sku = asked.sku AND (sku, id) > (asked.sku, after_movement)
          AND location = asked.place) END,
      CASE WHEN as_of_ms IS NULL THEN 0 ELSE
        (inventory.moved_since(store, as_of_ms, asked.sku, asked.place) -> 'delta')::bigint END,
      coalesce(level.counted_ms > as_of_ms, false)) ORDER BY number), '[]')
    FROM unnest(wanted, places) WITH ORDINALITY AS asked (sku, place, number)
    LEFT JOIN LATERAL (
      SELECT record -> 'policy' AS policy FROM inventory.skus WHERE store_id = store AND sku = asked.sku LIMIT 1
    ) AS known ON true
    LEFT JOIN LATERAL (
      SELECT on_hand, counted_ms FROM inventory.levels
      WHERE known.policy IS NOT NULL AND store_id = store AND sku = asked.sku
        AND location = asked.place LIMIT 1
    ) AS level ON true);
END
$$;

-- The next SKUs' levels for an export, as [sku, location, on_hand, reserved]. Kits are left out,
-- and a SKU with no level is given as zero at `default`.
CREATE FUNCTION inventory.export_page(store bigint, after_sku text, page_skus integer)
RETURNS TABLE (last_sku text, levels json) LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan
SET jit = off AS $$
BEGIN
  RETURN QUERY
  SELECT max(page.sku), coalesce(json_agg(json_build_array(page.sku,
      coalesce(level.location, 'default'), coalesce(level.on_hand, 0), coalesce(level.reserved, 0))
    ORDER BY page.sku, level.location) FILTER (WHERE NOT page.policy ? 'components'), '[]')
  FROM (SELECT sku, record -> 'policy' AS policy FROM inventory.skus
        WHERE store_id = store AND sku > after_sku
        ORDER BY sku LIMIT page_skus) AS page
  LEFT JOIN LATERAL (
    SELECT location, on_hand, reserved FROM inventory.levels AS stored
    WHERE store_id = store AND sku = page.sku ORDER BY location
  ) AS level ON true;
END
$$;
