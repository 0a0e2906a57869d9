"""Reading stock from the ledger."""

from collections.abc import Sequence
from typing import Any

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
    literal,
    select,
    text,
    union_all,
)

from inventory.contract.answers import Page
from inventory.contract.records import StoreRecord
from inventory.contract.refusals import invalid
from inventory.contract.requests import FindStock
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.paging import AnySelect
from inventory.ledger.database.tables import functions, levels, skus

_store = msgspec.json.Decoder(StoreRecord)

_RECORDS = text("""
WITH asked AS MATERIALIZED (SELECT * FROM inventory.stock_records(:store_id,
  inventory.first_skus(:store_id, :skus, with_parts => true)))
SELECT (SELECT count(*) FROM asked), json_object_agg(name, record::json)::text FROM (
  SELECT 't:', inventory.store_record(:store_id)::text
  UNION ALL SELECT 's:' || sku, record FROM asked
  UNION ALL SELECT 's:' || sku, record FROM inventory.stock_records(:store_id, ARRAY(
    SELECT DISTINCT jsonb_array_elements(components) ->> 'sku' FROM asked))
) AS found (name, record) WHERE record IS NOT NULL
""").bindparams(bindparam("store_id", type_=BigInteger), bindparam("skus", type_=ARRAY(Text)))


async def records(
    ledger: Ledger, store_id: int, wanted: Sequence[str], seconds: float
) -> tuple[int, dict[str, Any]]:
    """One snapshot of the store's record, the first SKUs' records and their parts', by name.

    Gives how many of the SKUs it is for.
    """
    query = _RECORDS.bindparams(store_id=store_id, skus=list(wanted))
    [(count, found)] = await ledger.query(query, seconds)
    return count, msgspec.json.decode(found, type=dict[str, Any])


async def store_record(ledger: Ledger, store_id: int) -> StoreRecord:
    record = functions.store_record(cast(store_id, BigInteger))
    [(stored,)] = await ledger.query(select(cast(record, Text)))
    return _store.decode(stored)


async def is_known(ledger: Ledger, store_id: int, sku: str) -> bool:
    query = select(skus.c.sku).where(skus.c.store_id == store_id, skus.c.sku == sku)
    return bool(await ledger.query(query))


async def find(ledger: Ledger, store_id: int, wanted: FindStock) -> Page[str]:
    """Their identities, in the order of their codes."""
    matching = select(skus.c.sku, skus.c.code).where(skus.c.store_id == store_id, *_filters(wanted))
    # The size is spelled out for the reason that `page_of` gives.
    after, size = _sku_of(wanted.after or ""), literal(wanted.limit + 1, literal_execute=True)

    def first(place: ColumnElement[str], *also: ColumnElement[bool]) -> AnySelect:
        return matching.where(place > after, *also).order_by(place).limit(size)

    query = first(skus.c.code)
    if wanted.location or wanted.short:
        # Levels are indexed by identity, which is the code of every SKU that was not renamed.
        as_created = first(skus.c.sku, ~skus.c.renamed, skus.c.code.is_not(None))
        both = union_all(as_created, first(skus.c.code, skus.c.renamed)).subquery()
        query = select(both).order_by(both.c.code).limit(size)
    found = await ledger.query(query)
    page = found[: wanted.limit]
    cursor = cursor_after(page[-1].code) if len(found) > wanted.limit else None
    return Page([row.sku for row in page], cursor)


def cursor_after(code: str) -> str:
    return code.encode().hex()


def _filters(wanted: FindStock) -> list[ColumnElement[bool]]:
    """What is low or out is as the scripts have marked it."""
    level = exists().where(levels.c.store_id == skus.c.store_id, levels.c.sku == skus.c.sku)
    filters: list[ColumnElement[bool]]
    if wanted.location:
        marks = _marked(wanted, low=levels.c.low, out=levels.c.out, short=levels.c.short)
        filters = [level.where(levels.c.location == wanted.location, *marks)]
    else:
        filters = _marked(wanted, low=skus.c.low, out=skus.c.out, short=level.where(levels.c.short))
    if wanted.active is not None:
        filters.append(skus.c.active if wanted.active else ~skus.c.active)
    if wanted.q:
        filters.append(_contains(wanted.q))
    return filters


def _marked(wanted: FindStock, **marks: ColumnElement[bool]) -> list[ColumnElement[bool]]:
    return [
        mark if flag else ~func.coalesce(mark, False)
        for name, mark in marks.items()
        if (flag := getattr(wanted, name)) is not None
    ]


def _contains(part: str) -> ColumnElement[bool]:
    """In any letter case, whatever the database's locale knows about case."""
    forms = set(part + part.lower() + "".join(each.upper().lower() for each in part))
    capitals = {each: each.upper() for each in forms if len(each.upper()) == 1}
    folded = func.upper(skus.c.code)  # Under this collation, that folds ASCII alone.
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
