"""What the dashboard asks about a whole store. No query's cost grows with the store."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ScalarSelect, func, select, union

from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.paging import AnySelect
from inventory.ledger.database.tables import api_keys, levels, reservations, skus
from inventory.ledger.orders.reservations import in_state

_LAST_CHARACTER = "\U0010ffff"


class Totals(NamedTuple):
    short: int
    out: int
    low: int
    held: int
    confirmed: int


async def totals(ledger: Ledger, store_id: int, most: int) -> Totals:
    """Each stops at `most`."""
    orders = select(reservations.c.number).where(reservations.c.store_id == store_id)
    lists = _in_trouble(store_id) + [
        orders.where(in_state(state)).order_by(reservations.c.number.desc())
        for state in ("held", "confirmed")
    ]
    [row] = await ledger.query(select(*(_count(each, most) for each in lists)))
    return Totals(*row)


async def most_urgent(ledger: Ledger, store_id: int, most: int) -> list[str]:
    """SKUs that are short, then out, then low. A kit cannot be restocked, so its parts stand in."""
    short, out, low = _in_trouble(store_id)
    out = out.where(~skus.c.record["policy"].has_key("components"))
    firsts = (each.limit(most).scalar_subquery() for each in (short, out, low))
    [row] = await ledger.query(select(*map(func.array, firsts)))
    return list(dict.fromkeys(sku for listed in row for sku in listed))[:most]


async def has_more_skus_than(ledger: Ledger, store_id: int, number: int) -> bool:
    return bool(await ledger.query(_skus(store_id).offset(number).limit(1)))


async def skus_starting(
    ledger: Ledger, store_id: int, starts: Collection[str], after: str, most: int
) -> list[str]:
    later = _skus(store_id).where(skus.c.code > after).limit(most)
    ranges = (later.where(skus.c.code >= s, skus.c.code < s + _LAST_CHARACTER) for s in starts)
    return sorted(sku for (sku,) in await ledger.query(union(*ranges)))[:most]


async def key_names(ledger: Ledger, key_ids: Collection[str]) -> dict[str, str]:
    named = select(api_keys.c.id, api_keys.c.name).where(api_keys.c.name.is_not(None))
    rows = await ledger.query(named.where(api_keys.c.id == func.any(list(key_ids))))
    return {row.id: row.name for row in rows}


def _skus(store_id: int) -> AnySelect:
    listed = select(skus.c.code).where(skus.c.store_id == store_id, skus.c.code.is_not(None))
    return listed.order_by(skus.c.code)


def _in_trouble(store_id: int) -> list[AnySelect]:
    """Each is in the order of its partial index, so that a limit never leads to a table scan."""
    short = select(levels.c.sku).where(levels.c.store_id == store_id, levels.c.short)
    return [
        short.distinct().order_by(levels.c.sku),
        _skus(store_id).where(skus.c.out),
        _skus(store_id).where(skus.c.low),
    ]


def _count(rows: AnySelect, most: int) -> ScalarSelect[int]:
    return select(func.count()).select_from(rows.limit(most).subquery()).scalar_subquery()
