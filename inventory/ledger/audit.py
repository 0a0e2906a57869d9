"""Holds the ledger against itself. Each check is one statement, so one snapshot."""

from sqlalchemy import BigInteger, bindparam, text

from inventory.ledger.database.connection import Ledger

# Backordered units count as reserved at the location ''.
_VIEWS = """
WITH level AS (
  SELECT sku, location, on_hand, reserved FROM inventory.levels WHERE store_id = :store_id
  UNION ALL
  SELECT sku, '', 0, (record -> 'backordered')::numeric FROM inventory.skus
  WHERE store_id = :store_id AND record ? 'backordered'
), line AS (
  SELECT order_id, state, item, item ->> 'sku' AS sku
  FROM inventory.reservations, jsonb_array_elements(record::jsonb -> 'lines') AS item
  WHERE store_id = :store_id
), part AS (
  SELECT order_id, state, item, each ->> 'sku' AS sku, (each -> 'quantity')::numeric AS quantity
  FROM line, jsonb_array_elements(coalesce(
    item -> 'components', jsonb_build_array(item || '{"quantity": 1}'))) AS each
  WHERE NOT each ? 'untracked'
), holding AS (
  SELECT order_id, sku, coalesce(each ->> 'location', '') AS location,
    (each -> 'ticket')::bigint AS ticket, quantity * (each -> 'quantity')::numeric AS units
  FROM part, jsonb_array_elements(
    coalesce(item -> 'allocations', '[]') || coalesce(item -> 'waiting', '[]')) AS each
  WHERE state IN ('held', 'confirmed')
), recipe AS (
  SELECT each ->> 'sku' AS sku, skus.sku AS kit
  FROM inventory.skus, jsonb_array_elements(record -> 'policy' -> 'components') AS each
  WHERE store_id = :store_id
)
"""

_CHECKS = (
    """
    SELECT format('%L at %L has %s on hand and %s reserved, but its movements sum to %s and %s',
                  sku, location, coalesce(level.on_hand, 0), coalesce(level.reserved, 0),
                  coalesce(moved.on_hand, 0), coalesce(moved.reserved, 0))
    FROM level FULL JOIN (
      SELECT sku, coalesce(location, '') AS location,
        sum(on_hand_delta) AS on_hand, sum(reserved_delta) AS reserved
      FROM inventory.movements WHERE store_id = :store_id GROUP BY 1, 2
    ) AS moved USING (sku, location)
    WHERE (coalesce(level.on_hand, 0), coalesce(level.reserved, 0))
       <> (coalesce(moved.on_hand, 0), coalesce(moved.reserved, 0))
    """,
    """
    SELECT format('%L at %L has %s reserved, but its open reservations hold %s',
                  sku, location, coalesce(reserved, 0), coalesce(units, 0))
    FROM level FULL JOIN (
      SELECT sku, location, sum(units) AS units FROM holding GROUP BY 1, 2
    ) AS held USING (sku, location)
    WHERE coalesce(reserved, 0) <> coalesce(units, 0)
    """,
    """
    SELECT DISTINCT format('order %L is %s and should hold %s of %L, but holds %s',
                           order_id, state, due, item ->> 'sku', held)
    FROM part, LATERAL (
      SELECT CASE WHEN state IN ('expired', 'released') THEN 0
                  ELSE (item -> 'quantity')::numeric - coalesce((item -> 'fulfilled')::numeric, 0)
             END AS due,
        coalesce(sum((each -> 'quantity')::numeric), 0)
          + coalesce((item -> 'backordered')::numeric, 0) AS held
      FROM jsonb_array_elements(item -> 'allocations') AS each) AS units
    WHERE due <> held
    """,
    """
    SELECT format('order %L has shipped %s and taken back %s of %s %L', order_id,
                  coalesce(item ->> 'fulfilled', '0'), coalesce(item ->> 'returned', '0'),
                  item -> 'quantity', sku)
    FROM line
    WHERE coalesce(item -> 'fulfilled', '0')
      NOT BETWEEN coalesce(item -> 'returned', '0') AND item -> 'quantity'
    """,
    """
    SELECT format('order %L %s the queue for %L', order_id,
                  CASE WHEN units IS NULL THEN 'is wrongly in' ELSE 'is missing from' END, sku)
    FROM (SELECT * FROM holding WHERE ticket IS NOT NULL) AS waiting
    FULL JOIN (SELECT * FROM inventory.backorders WHERE store_id = :store_id) AS queued
      USING (order_id, sku, ticket)
    WHERE units IS NULL OR store_id IS NULL
    """,
    """
    SELECT format('%L is a part of %s kits, but its record says %s',
                  sku, coalesce(used, 0), coalesce(kits, 0))
    FROM (SELECT sku, (record -> 'kits')::integer AS kits, record -> 'kit_skus' AS listed
          FROM inventory.skus WHERE store_id = :store_id) AS recorded
    FULL JOIN (
      SELECT sku, count(*) AS used, jsonb_agg(kit) AS users FROM recipe GROUP BY 1
    ) AS recipes USING (sku)
    WHERE coalesce(used, 0) <> coalesce(kits, 0) OR NOT (listed @> users AND users @> listed)
    """,
    """
    SELECT format('%L is %s the kits of %L', kit,
                  CASE WHEN recipe.sku IS NULL THEN 'wrongly among' ELSE 'missing from' END, sku)
    FROM recipe FULL JOIN (
      SELECT split_part(substr(name, 3), E'\\t', 1) AS sku, split_part(name, E'\\t', 2) AS kit
      FROM inventory.records WHERE store_id = :store_id AND name > 'k:' AND name < 'k;'
    ) AS listed USING (sku, kit)
    WHERE recipe.sku IS NULL OR listed.sku IS NULL
    """,
)


async def differences(ledger: Ledger, store_id: int) -> list[str]:
    store = bindparam("store_id", store_id, BigInteger)
    return [
        difference
        for check in _CHECKS
        for (difference,) in await ledger.query(text(_VIEWS + check).bindparams(store), None)
    ]
