"""Orders and levels over time, from indexes that know nothing about time."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, get_args

from sqlalchemy import ARRAY, BigInteger, Text, bindparam, text

from inventory.contract.fields import State, milliseconds
from inventory.ledger.database.connection import Ledger

# The index by state serves only queries that spell its condition out.
_ANY_STATE = f"state IN {get_args(State)}"

# Orders' numbers rise with time, so a binary search turns each edge into a number. The numbers
# have gaps, so what lies between two edges must still be counted, which the index can do alone.
_ORDERS = text(f"""
WITH RECURSIVE search (ms, low, high) AS (
  SELECT unnest(:edges), 1::bigint, last_order + 1 FROM inventory.stores WHERE id = :store_id
  UNION ALL
  SELECT ms, CASE WHEN early THEN middle + 1 ELSE low END, CASE WHEN early THEN high ELSE middle END
  FROM search, LATERAL (SELECT (low + high) / 2 AS middle) AS halved
  LEFT JOIN LATERAL (
    SELECT (record::jsonb -> 'created_ms')::bigint < ms AS early FROM (
      SELECT record FROM unnest(:states) AS wanted, LATERAL (
        SELECT number, record FROM inventory.reservations
        WHERE store_id = :store_id AND state = wanted AND {_ANY_STATE}
          AND number >= middle ORDER BY number LIMIT 1
      ) AS in_state ORDER BY number LIMIT 1
    ) AS next_order
  ) AS probe ON true
  WHERE low < high
), spans AS (
  SELECT ms, low, lead(low) OVER (ORDER BY ms) AS high FROM search WHERE low = high
)
SELECT (SELECT count(*) FROM (
          SELECT FROM unnest(:states) AS wanted, LATERAL (
            SELECT FROM inventory.reservations
            WHERE store_id = :store_id AND state = wanted AND {_ANY_STATE}
              AND number >= low AND number < high
            ORDER BY number LIMIT :most
          ) AS in_state LIMIT :most) AS found)
FROM spans WHERE high IS NOT NULL ORDER BY ms
""").bindparams(
    bindparam("store_id", type_=BigInteger),
    bindparam("edges", type_=ARRAY(BigInteger)),
    bindparam("states", list(get_args(State)), type_=ARRAY(Text)),
)

# Works back from the present level, which one statement reads in the movements' snapshot.
_LEVELS = text("""
SELECT at, (on_hand - coalesce(sum(on_hand_delta) OVER later, 0))::bigint,
  (reserved + backordered - coalesce(sum(reserved_delta) OVER later, 0))::bigint
FROM (SELECT id, at, on_hand_delta, reserved_delta FROM inventory.movements
      WHERE store_id = :store_id AND sku >= :sku AND sku <= :sku
      ORDER BY sku DESC, id DESC LIMIT :most) AS newest,
  (SELECT coalesce(sum(on_hand), 0) AS on_hand, coalesce(sum(reserved), 0) AS reserved
   FROM inventory.levels WHERE store_id = :store_id AND sku = :sku) AS shelved,
  (SELECT coalesce((record -> 'backordered')::bigint, 0) AS backordered
   FROM inventory.skus WHERE store_id = :store_id AND sku = :sku) AS waiting
WINDOW later AS (ORDER BY id DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
ORDER BY id
""").bindparams(bindparam("store_id", type_=BigInteger))


class Reading(NamedTuple):
    at: datetime
    on_hand: int
    reserved: int


async def orders_between(
    ledger: Ledger, store_id: int, edges: Sequence[datetime], most: int
) -> list[int]:
    """How many orders were made from each edge until the next. Each count stops at `most`."""
    edges_ms = [milliseconds(edge) for edge in edges]
    rows = await ledger.query(_ORDERS.bindparams(store_id=store_id, edges=edges_ms, most=most))
    return [count for (count,) in rows]


async def levels(ledger: Ledger, store_id: int, sku: str, most: int) -> list[Reading]:
    """What a SKU's newest movements left it at, oldest first."""
    rows = await ledger.query(_LEVELS.bindparams(store_id=store_id, sku=sku, most=most))
    # A transfer is two movements at one moment, and the level between them never existed.
    return list({row.at: Reading(*row) for row in rows}.values())
