"""Reads all of a store's levels, a page at a time, so that a slow reader holds no connection."""

from collections.abc import AsyncGenerator

import msgspec
from sqlalchemy import BigInteger, Text, cast, func, select

from inventory.contract import limits
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.tables import functions, levels, skus
from inventory.ledger.stock import catalogue

Level = tuple[str, str, int, int]
"""SKU, location, on hand and reserved."""

_levels = msgspec.json.Decoder(list[Level])


async def pages(ledger: Ledger, store_id: int) -> AsyncGenerator[list[Level], None]:
    """In order of SKU. There is always a first page, and a last that is empty."""
    locations = len((await catalogue.store_record(ledger, store_id)).locations)
    size, after = min(limits.EXPORT_SKUS, limits.EXPORT_LEVELS // locations), ""
    while after is not None:
        page = functions.export_page(cast(store_id, BigInteger), after, size).table_valued(
            "last_sku", "levels"
        )
        [(after, found)] = await ledger.query(select(page.c.last_sku, cast(page.c.levels, Text)))
        yield _levels.decode(found)


async def most_rows(ledger: Ledger, store_id: int) -> int:
    """Kits are counted, although they are not exported."""
    stocked = (levels.c.store_id == skus.c.store_id) & (levels.c.sku == skus.c.sku)
    query = select(func.count()).select_from(skus.outerjoin(levels, stocked))
    [(rows,)] = await ledger.query(query.where(skus.c.store_id == store_id))
    return int(rows)
