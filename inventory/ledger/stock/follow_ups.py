"""The next chunks of work for lua/cover.lua and lua/review.lua."""

from typing import Any

from msgspec import Struct
from sqlalchemy import BigInteger, func, literal_column, select, true, union

from inventory.contract import limits
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.statement import Statement
from inventory.ledger.database.tables import backorders, levels, skus, stores

# Each waiting order is recalled whole, so together these bound a chunk as a batch is bounded.
_SKUS = 10
_PLACES = 100

_UNFINISHED = Statement(
    union(
        select(skus.c.store_id).where(skus.c.cover.is_not(None)),
        select(stores.c.id).where(stores.c.settings.has_key(literal_column("'review'"))),
    )
)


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
        select(skus.c.sku, skus.c.cover)
        .where(skus.c.store_id == store_id, skus.c.cover.is_not(None))
        .order_by(skus.c.sku)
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
    query = select(passes, page).outerjoin(page, true()).order_by(page.c.ticket)
    covers: dict[str, Cover] = {}
    for sku, cursor, ticket, order_id in await ledger.query(query):
        if sku not in covers:
            covers[sku] = Cover(sku, cursor["pass"], cursor["after"], list(cursor["claimed"]), [])
        cover = covers[sku]
        if ticket:
            cover.waiting.append({"ticket": ticket, "order_id": order_id})
        cover.last = len(cover.waiting) < _PLACES
    return list(covers.values())


async def next_review(ledger: Ledger, store_id: int) -> Review | None:
    [(review,)] = await ledger.query(
        select(stores.c.settings["review"]).where(stores.c.id == store_id)
    )
    if not review:
        return None
    rows = await ledger.query(
        select(levels.c.sku)
        .where(
            levels.c.store_id == store_id,
            levels.c.location == func.any(list(review["locations"])),
            levels.c.sku > review["after"],
        )
        .distinct()
        .order_by(levels.c.sku)
        .limit(limits.READ_SKUS)
    )
    return Review(review["pass"], review["after"], [sku for (sku,) in rows])
