"""Orders and levels over time."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from sqlalchemy import ARRAY, BigInteger, bindparam, text

from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.tables import ANY_STATE, MILESTONE, Quantity, Time

# An order's number is how many had been made by then. So those made before an edge are the last
# milestone's number, and the few after it.
_MADE_BEFORE = text(f"""
SELECT passed + (
  SELECT count(*) FROM inventory.reservations
  WHERE store_id = :store_id AND {ANY_STATE}
    AND state = ANY (enum_range(NULL::inventory.order_state))
    AND number > passed AND number < passed + {MILESTONE} AND created_at < edge)
FROM unnest(:edges) AS edge, LATERAL (
  SELECT coalesce(max(number), 0) AS passed FROM (
    SELECT number FROM inventory.reservations
    WHERE store_id = :store_id AND number % {MILESTONE} = 0 AND created_at < edge
    ORDER BY created_at DESC, number DESC LIMIT 1) AS last) AS milestone
ORDER BY edge
""").bindparams(bindparam("store_id", type_=BigInteger), bindparam("edges", type_=ARRAY(Time)))

# Works back from the present level, which one statement reads in the movements' snapshot.
_LEVELS = text("""
SELECT at, on_hand - coalesce(sum(on_hand_delta) OVER later, 0) AS on_hand,
  reserved + backordered - coalesce(sum(reserved_delta) OVER later, 0) AS reserved
FROM (SELECT id, at, on_hand_delta, reserved_delta FROM inventory.movements
      WHERE store_id = :store_id AND sku >= :sku AND sku <= :sku
      ORDER BY sku DESC, id DESC LIMIT :most) AS newest,
  (SELECT coalesce(sum(on_hand), 0) AS on_hand, coalesce(sum(reserved), 0) AS reserved
   FROM inventory.levels WHERE store_id = :store_id AND sku = :sku) AS shelved,
  (SELECT coalesce((record -> 'backordered')::numeric, 0) AS backordered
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
    rows = await ledger.query(_MADE_BEFORE.bindparams(store_id=store_id, edges=list(edges)))
    return [min(most, max(0, until - since)) for (since,), (until,) in pairwise(rows)]


async def levels(ledger: Ledger, store_id: int, sku: str, most: int) -> list[Reading]:
    """What a SKU's newest movements left it at, oldest first."""
    query = _LEVELS.bindparams(store_id=store_id, sku=sku, most=most)
    rows = await ledger.query(query.columns(on_hand=Quantity, reserved=Quantity))
    # A transfer is two movements at one moment, and the level between them never existed.
    return list({row.at: Reading(*row) for row in rows}.values())
