"""Stores and their heads."""

from datetime import timedelta

from sqlalchemy import Interval, bindparam, delete, func, select

from inventory.contract import limits
from inventory.contract.journal import Head
from inventory.ledger.database.connection import Ledger, of_store
from inventory.ledger.database.statement import Statement
from inventory.ledger.database.tables import functions, stores, tokens

_HEADS = select(*stores.c["id", "generation", "seq", "token"], stores.c.seq == stores.c.start_seq)
_ONE_HEAD = Statement(_HEADS.where(stores.c.id == bindparam("store")))
_ALL_HEADS = Statement(_HEADS)
_ACTIVE_HEADS = Statement(
    _HEADS.where(stores.c.changed_at > func.now() - bindparam("within", type_=Interval))
)


async def create(ledger: Ledger, name: str) -> int | None:
    """The new store's id, or None when the name is taken."""
    [(store_id,)] = await ledger.query(select(functions.create_store(name)))
    return None if store_id is None else int(store_id)


async def find(ledger: Ledger, name: str) -> int | None:
    rows = await ledger.query(select(stores.c.id).where(stores.c.name == name))
    return rows[0].id if rows else None


async def names(ledger: Ledger) -> dict[int, str]:
    rows = await ledger.query(select(stores.c.id, stores.c.name).order_by(stores.c.name))
    return {row.id: row.name for row in rows}


async def head(ledger: Ledger, store_id: int, seconds: float) -> Head:
    return Head(*of_store(await ledger.fetch(_ONE_HEAD, seconds, store=store_id)))


async def heads(ledger: Ledger, changed_within: timedelta | None) -> list[Head]:
    rows = await ledger.fetch(
        _ACTIVE_HEADS if changed_within else _ALL_HEADS, within=changed_within
    )
    return [Head(*row) for row in rows]


async def prune_tokens(ledger: Ledger) -> None:
    oldest = func.now() - timedelta(seconds=limits.TOKEN_SECONDS)
    await ledger.query(delete(tokens).where(tokens.c.committed_at < oldest), None)


async def ping(ledger: Ledger) -> None:
    await ledger.query(select(stores.c.id).limit(1), limits.PROBE_SECONDS)
