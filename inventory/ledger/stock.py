"""Reading stock and its movements."""

from collections.abc import Sequence

import msgspec
from sqlalchemy import Text, cast, func, select

from inventory.contract.answers import Movement, Page
from inventory.contract.fields import timestamp
from inventory.contract.records import StockReading, StockRecord
from inventory.contract.requests import Paging
from inventory.ledger.connection import Ledger
from inventory.ledger.tables import functions, levels, milliseconds, movements, skus

_record = msgspec.json.Decoder(StockRecord)

# The one stock rule that also stands outside Lua. A test holds the two together.
_AVAILABLE = (
    select(func.coalesce(func.sum(levels.c.on_hand - levels.c.reserved), 0))
    .where(levels.c.store_id == skus.c.store_id, levels.c.sku == skus.c.sku)
    .scalar_subquery()
)


async def readings(
    ledger: Ledger, store_id: int, wanted: Sequence[str], seconds: float
) -> dict[str, StockReading]:
    record = cast(functions.stock_record(skus.c.store_id, skus.c.sku), Text)
    query = select(skus.c.sku, _AVAILABLE, record).where(
        skus.c.store_id == store_id, skus.c.sku == func.any(list(wanted))
    )
    return {
        sku: StockReading(sku, int(available), _record.decode(text))
        for sku, available, text in await ledger.query(query, seconds)
    }


async def exists(ledger: Ledger, store_id: int, sku: str) -> bool:
    query = select(skus.c.sku).where(skus.c.store_id == store_id, skus.c.sku == sku)
    return bool(await ledger.query(query))


async def history(ledger: Ledger, store_id: int, sku: str | None, paging: Paging) -> Page[Movement]:
    query = (
        select(movements, milliseconds(movements.c.at).label("at_ms"))
        .where(movements.c.store_id == store_id, movements.c.id > paging.after)
        .order_by(movements.c.id)
        .limit(paging.limit + 1)
    )
    rows = await ledger.query(query if sku is None else query.where(movements.c.sku == sku))
    items = [
        Movement(
            id=str(row.id),
            sku=row.sku,
            at=timestamp(row.at_ms),
            kind=row.kind,
            location=row.location,
            on_hand_delta=row.on_hand_delta,
            reserved_delta=row.reserved_delta,
            order_id=row.order_id,
            reason=row.reason,
            actor=row.actor,
        )
        for row in rows[: paging.limit]
    ]
    return Page(items, items[-1].id if len(rows) > paging.limit else None)
