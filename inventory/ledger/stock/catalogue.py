"""Reading stock from the ledger."""

from collections.abc import Sequence

import msgspec
from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Text,
    bindparam,
    cast,
    exists,
    func,
    select,
    text,
)

from inventory.contract import limits
from inventory.contract.answers import Page, Stock
from inventory.contract.records import StockRecord, StoreRecord
from inventory.contract.refusals import invalid
from inventory.contract.requests import FindStock
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.tables import functions, levels, skus
from inventory.ledger.stock.shelves import Shelves

_records = msgspec.json.Decoder(dict[str, StockRecord])
_store = msgspec.json.Decoder(StoreRecord)

# One snapshot of the store's record, the SKUs' records and their parts'.
_SHELVES = text("""
WITH asked AS MATERIALIZED (SELECT * FROM inventory.stock_records(:store_id, :skus))
SELECT inventory.store_record(:store_id)::text,
  concat('{', string_agg(to_json(sku) || ':' || record, ','), '}')
FROM (TABLE asked UNION ALL SELECT * FROM inventory.stock_records(:store_id, ARRAY(
  SELECT DISTINCT jsonb_array_elements(components) ->> 'sku' FROM asked))) AS found
""").bindparams(bindparam("store_id", type_=BigInteger), bindparam("skus", type_=ARRAY(Text)))


async def shelves(
    ledger: Ledger, store_id: int, wanted: Sequence[str], seconds: float = limits.DEADLINE_SECONDS
) -> Shelves:
    query = _SHELVES.bindparams(store_id=store_id, skus=list(wanted))
    [(store, records)] = await ledger.query(query, seconds)
    return Shelves(_store.decode(store), _records.decode(records))


async def store_record(ledger: Ledger, store_id: int) -> StoreRecord:
    record = functions.store_record(cast(store_id, BigInteger))
    [(stored,)] = await ledger.query(select(cast(record, Text)))
    return _store.decode(stored)


async def is_known(ledger: Ledger, store_id: int, sku: str) -> bool:
    query = select(skus.c.sku).where(skus.c.store_id == store_id, skus.c.sku == sku)
    return bool(await ledger.query(query))


async def find(ledger: Ledger, store_id: int, wanted: FindStock) -> Page[Stock]:
    query = (
        select(skus.c.sku)
        .where(
            skus.c.store_id == store_id, skus.c.sku > _sku_of(wanted.after or ""), *_filters(wanted)
        )
        .order_by(skus.c.sku)
        .limit(wanted.limit + 1)
    )
    found = [sku for (sku,) in await ledger.query(query)]
    page = found[: wanted.limit]
    stock = await shelves(ledger, store_id, page)
    if wanted.location and not page:
        stock.offers([], [wanted.location])  # Refuses a location that the store does not have.
    cursor = page[-1].encode().hex() if len(found) > wanted.limit else None
    return Page([stock.reading(sku).answer() for sku in page], cursor)


def _filters(wanted: FindStock) -> list[ColumnElement[bool]]:
    level = exists().where(levels.c.store_id == skus.c.store_id, levels.c.sku == skus.c.sku)
    filters = [
        holds if flag else ~func.coalesce(holds, False)
        for flag, holds in (
            (wanted.low, skus.c.low),
            (wanted.out, skus.c.out),
            (wanted.short, level.where(levels.c.short)),
        )
        if flag is not None
    ]
    if wanted.location:
        filters.append(level.where(levels.c.location == wanted.location))
    if wanted.q:
        filters.append(_contains(wanted.q))
    return filters


def _contains(part: str) -> ColumnElement[bool]:
    """In any letter case, whatever the database's locale knows about case."""
    forms = set(part + part.lower() + "".join(each.upper().lower() for each in part))
    capitals = {each: each.upper() for each in forms if len(each.upper()) == 1}
    folded = func.upper(skus.c.sku)  # Under this collation, that folds ASCII alone.
    if letters := "".join(each for each in capitals if not each.isascii()):
        folded = func.translate(folded, letters, letters.upper())
    return func.strpos(folded, part.translate(str.maketrans(capitals))) > 0


def _sku_of(cursor: str) -> str:
    try:
        sku = bytes.fromhex(cursor).decode()
    except ValueError:
        sku = "\0"
    if "\0" in sku:
        raise invalid("after", "not a cursor from this list")
    return sku
