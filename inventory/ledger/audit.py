"""Holds the ledger against itself. Each check is one statement, so one snapshot."""

from sqlalchemy import BigInteger, bindparam, text

from inventory.ledger.connection import Ledger

_LINES = """
SELECT order_id, state, line
FROM inventory.reservations, jsonb_array_elements(record -> 'lines') AS line
WHERE store_id = :store_id
"""

_CHECKS = (
    """
    SELECT format('%L at %L has %s on hand and %s reserved, but its movements sum to %s and %s',
                  sku, location, coalesce(level.on_hand, 0), coalesce(level.reserved, 0),
                  coalesce(moved.on_hand, 0), coalesce(moved.reserved, 0))
    FROM (SELECT * FROM inventory.levels WHERE store_id = :store_id) AS level
    FULL JOIN (SELECT sku, location, sum(on_hand_delta) AS on_hand, sum(reserved_delta) AS reserved
               FROM inventory.movements WHERE store_id = :store_id
               GROUP BY sku, location) AS moved USING (sku, location)
    WHERE (coalesce(level.on_hand, 0), coalesce(level.reserved, 0))
       <> (coalesce(moved.on_hand, 0), coalesce(moved.reserved, 0))
    """,
    f"""
    SELECT format('%L at %L has %s reserved, but its open reservations hold %s',
                  sku, location, coalesce(level.reserved, 0), coalesce(held.quantity, 0))
    FROM (SELECT * FROM inventory.levels WHERE store_id = :store_id) AS level
    FULL JOIN (SELECT line ->> 'sku' AS sku, allocation ->> 'location' AS location,
                      sum((allocation -> 'quantity')::bigint) AS quantity
               FROM ({_LINES}) AS lines, jsonb_array_elements(line -> 'allocations') AS allocation
               WHERE state IN ('held', 'confirmed')
               GROUP BY 1, 2) AS held USING (sku, location)
    WHERE coalesce(level.reserved, 0) <> coalesce(held.quantity, 0)
    """,
    f"""
    SELECT format('order %L is %s and should hold %s of %L, but holds %s',
                  order_id, state, due, line ->> 'sku', allocated)
    FROM ({_LINES}) AS lines,
    LATERAL (SELECT CASE WHEN state IN ('expired', 'released') THEN 0
                         ELSE (line -> 'quantity')::bigint
                              - coalesce((line -> 'fulfilled')::bigint, 0) END AS due,
                    coalesce(sum((allocation -> 'quantity')::bigint), 0) AS allocated
             FROM jsonb_array_elements(line -> 'allocations') AS allocation) AS units
    WHERE due <> allocated
    """,
)


async def differences(ledger: Ledger, store_id: int) -> list[str]:
    store = bindparam("store_id", store_id, BigInteger)
    return [
        difference
        for check in _CHECKS
        for (difference,) in await ledger.query(text(check).bindparams(store), None)
    ]
