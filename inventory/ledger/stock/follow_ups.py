"""The next chunks of work for lua/cover.lua, review.lua and review_kits.lua."""

from collections import Counter
from typing import Any

from msgspec import Struct
from sqlalchemy import (
    BigInteger,
    Integer,
    bindparam,
    func,
    literal_column,
    select,
    text,
    true,
    union,
)

from inventory.contract import limits
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.statement import Statement
from inventory.ledger.database.tables import backorders, levels, reservations, skus, stores

# Each waiting order is recalled whole, so together these bound a chunk as a batch is bounded.
_SKUS = 10
_PLACES = 100

_UNFINISHED = Statement(
    union(
        select(skus.c.store_id).where(skus.c.cover_pass.is_not(None)),
        select(skus.c.store_id).where(skus.c.kit_pass.is_not(None)),
        select(stores.c.id).where(stores.c.settings.has_key(literal_column("'review'"))),
    )
)
# The parts that have waited longest, and each one's next kits, round to the first again.
_KIT_PAGES = text("""
SELECT sku, kit_pass, ARRAY(
  (SELECT substr(name, length(start) + 1) FROM inventory.records
   WHERE store_id = :store_id AND name > start || after AND name < stop ORDER BY name LIMIT size)
  UNION ALL
  (SELECT substr(name, length(start) + 1) FROM inventory.records
   WHERE store_id = :store_id AND name > start AND name <= start || after ORDER BY name LIMIT size)
  LIMIT size)
FROM (
  SELECT *, least(unseen, :most + unseen - sum(unseen) OVER (ORDER BY kit_pass)) AS size
  FROM (SELECT sku, kit_pass, record -> 'kit_pass' ->> 'after' AS after,
          (record -> 'kit_pass' -> 'left')::integer AS unseen,
          'k:' || sku || E'\\t' AS start, 'k:' || sku || E'\\n' AS stop
        FROM inventory.skus WHERE store_id = :store_id AND kit_pass IS NOT NULL
        ORDER BY kit_pass LIMIT :most) AS oldest) AS shared
WHERE size > 0
""").bindparams(bindparam("store_id", type_=BigInteger), bindparam("most", type_=Integer))


class KitPage(Struct):
    sku: str
    number: int
    kits: list[str]


class Cover(Struct):
    sku: str
    number: int
    after: int
    skus: list[str]
    waiting: list[dict[str, Any]]
    last: bool = True


class Review(Struct):
    number: int
    after: str
    skus: list[str]


async def stores_with_work(ledger: Ledger) -> list[int]:
    return [store_id for (store_id,) in await ledger.fetch(_UNFINISHED)]


async def next_covers(ledger: Ledger, store_id: int) -> list[Cover]:
    """One statement, so that each page holds every order that was waiting when its pass began."""
    passes = (
        select(skus.c.sku, skus.c.record["cover"].label("cover"))
        .where(skus.c.store_id == store_id, skus.c.cover_pass.is_not(None))
        .order_by(skus.c.cover_pass)
        .limit(_SKUS)
        .subquery()
    )
    merged = func.jsonb_object_keys(passes.c.cover["claimed"]).table_valued("sku").render_derived()
    queue = (
        select(backorders.c.ticket, backorders.c.order_id)
        .where(
            backorders.c.store_id == store_id,
            backorders.c.sku == merged.c.sku,
            backorders.c.ticket > passes.c.cover["after"].cast(BigInteger),
        )
        .order_by(backorders.c.ticket)
        .limit(_PLACES)
        .correlate(passes, merged)
        .lateral()
    )
    page = (
        select(queue)
        .select_from(merged.join(queue, true()))
        .distinct()
        .order_by(queue.c.ticket)
        .limit(_PLACES)
        .correlate(passes)
        .lateral()
    )
    size = select(func.octet_length(reservations.c.record)).where(
        reservations.c.store_id == store_id, reservations.c.order_id == page.c.order_id
    )
    query = select(passes, page, size.scalar_subquery()).outerjoin(page, true())
    covers: dict[str, Cover] = {}
    sizes = Counter[str]()
    for sku, cursor, ticket, order_id, stored in await ledger.query(query.order_by(page.c.ticket)):
        if sku not in covers:
            covers[sku] = Cover(sku, cursor["pass"], cursor["after"], list(cursor["claimed"]), [])
        cover = covers[sku]
        if ticket and sizes[sku] < limits.COVER_BYTES:
            cover.waiting.append({"ticket": ticket, "order_id": order_id})
            sizes[sku] += stored
        cover.last = len(cover.waiting) < _PLACES and sizes[sku] < limits.COVER_BYTES
    return list(covers.values())


async def next_review(ledger: Ledger, store_id: int) -> Review | None:
    [(review,)] = await ledger.query(
        select(stores.c.settings["review"]).where(stores.c.id == store_id)
    )
    if not review:
        return None
    table = levels if "locations" in review else skus
    query = select(table.c.sku).where(table.c.store_id == store_id, table.c.sku > review["after"])
    if "locations" in review:
        query = query.where(levels.c.location == func.any(list(review["locations"])))
    rows = await ledger.query(query.distinct().order_by(table.c.sku).limit(limits.READ_SKUS))
    return Review(review["pass"], review["after"], [sku for (sku,) in rows])


async def next_kits(ledger: Ledger, store_id: int) -> list[KitPage]:
    """One statement, so that each page is as of its pass's number."""
    query = _KIT_PAGES.bindparams(store_id=store_id, most=limits.KIT_PAGE)
    return [KitPage(*row) for row in await ledger.query(query)]
