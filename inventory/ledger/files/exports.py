"""Reads all of a store's levels, a page at a time, so that a slow reader holds no connection."""

from collections.abc import AsyncGenerator

import msgspec
from sqlalchemy import BigInteger, Text, cast, func, select

from inventory.contract import limits
from inventory.contract.plans import Stamp
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.tables import functions, levels, milliseconds, skus, stores
from inventory.ledger.stock import catalogue


class Level(msgspec.Struct, array_like=True, gc=False):
    sku: str
    location: str
    on_hand: int
    reserved: int
    name: str
    low_stock_threshold: int


_levels = msgspec.json.Decoder(list[Level])


async def stamp(ledger: Ledger, store_id: int) -> Stamp:
    """Now."""
    now_ms = func.greatest(milliseconds(functions.clock()), stores.c.at_ms + 1)
    query = select(now_ms, stores.c.last_movement).where(stores.c.id == store_id)
    [(at_ms, last_movement)] = await ledger.query(query)
    return Stamp(at_ms, last_movement)


async def pages(ledger: Ledger, store_id: int, at: Stamp) -> AsyncGenerator[list[Level], None]:
    """As they stood then, in order of SKU. There is a first page, and a last that is empty."""
    locations = len((await catalogue.store_record(ledger, store_id)).locations)
    size, after = min(limits.EXPORT_SKUS, limits.EXPORT_LEVELS // locations), ""
    while after is not None:
        page = functions.export_page(
            cast(store_id, BigInteger), after, size, cast(at.last_movement, BigInteger)
        ).table_valued("last_sku", "levels")
        [(after, found)] = await ledger.query(select(page.c.last_sku, cast(page.c.levels, Text)))
        yield _levels.decode(found)


async def most_rows(ledger: Ledger, store_id: int) -> int:
    """Kits are counted, although they are not exported."""
    stocked = (levels.c.store_id == skus.c.store_id) & (levels.c.sku == skus.c.sku)
    query = select(func.count()).select_from(skus.outerjoin(levels, stocked))
    [(rows,)] = await ledger.query(query.where(skus.c.store_id == store_id))
    return int(rows)
