"""The ledger's clock, and the stores whose last entry is later than it."""

from sqlalchemy import BigInteger, cast, func, select

from inventory.contract import limits
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.statement import Statement
from inventory.ledger.database.tables import functions, milliseconds, stores

_NOW_MS = select(milliseconds(functions.clock()))
_AHEAD_MS = stores.c.at_ms - _NOW_MS.scalar_subquery()
_AHEAD = Statement(
    select(stores.c.id, stores.c.at_ms, _AHEAD_MS).where(_AHEAD_MS >= limits.CLOCK_STEP_MS)
)


async def now_ms(ledger: Ledger) -> int:
    [(now,)] = await ledger.query(_NOW_MS)
    return int(now)


async def stores_ahead(ledger: Ledger) -> list[tuple[int, int, int]]:
    """Each one's id, its last entry's time, and how far ahead that is."""
    return [(row[0], row[1], row[2]) for row in await ledger.fetch(_AHEAD)]


async def rewind(ledger: Ledger, store_id: int) -> int | None:
    """Gives the step, if one was needed. It has no deadline, since the store can only wait."""
    async with ledger.transaction(seconds=None) as connection:
        await connection.execute(select(func.set_config("statement_timeout", "0", True)))
        step_ms: int | None = await connection.scalar(
            select(functions.rewind(cast(store_id, BigInteger), limits.CLOCK_STEP_MS))
        )
    return step_ms
