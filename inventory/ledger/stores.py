"""Stores and their heads."""

from datetime import timedelta

from sqlalchemy import delete, func, select

from inventory.contract import limits
from inventory.contract.chain import Head
from inventory.contract.refusals import Unavailable
from inventory.ledger.connection import Ledger
from inventory.ledger.tables import functions, stores, tokens

_HEAD = "SELECT id, generation, seq, token, seq = start_seq FROM inventory.stores WHERE id = $1"
_HEADS = select(
    stores.c.id,
    stores.c.generation,
    stores.c.seq,
    stores.c.token,
    stores.c.seq == stores.c.start_seq,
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
    row = await ledger.look_up(_HEAD, store_id, seconds=seconds)
    if not row:
        raise Unavailable("The ledger no longer has this store")
    return Head(*row)


async def heads(ledger: Ledger, changed_within: timedelta | None) -> list[Head]:
    query = _HEADS
    if changed_within:
        query = query.where(stores.c.changed_at > func.now() - changed_within)
    return [Head(*row) for row in await ledger.query(query)]


async def prune_tokens(ledger: Ledger) -> None:
    oldest = func.now() - timedelta(seconds=limits.TOKEN_SECONDS)
    await ledger.query(delete(tokens).where(tokens.c.committed_at < oldest), None)


async def ping(ledger: Ledger) -> None:
    await ledger.query(select(stores.c.id).limit(1), limits.PROBE_SECONDS)
