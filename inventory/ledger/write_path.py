"""The write path's first and third steps. Their SQL is in functions/."""

import asyncio
from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import astuple

from inventory.contract import limits
from inventory.contract.journal import Entry, Head, Recall
from inventory.contract.records import STOCK
from inventory.ledger.database.connection import Ledger, TooSlow
from inventory.ledger.database.functions import digest

_RECALL = f"""
SELECT * FROM inventory.recall($1, $2, $3, $4, '{digest()}') WHERE generation IS NOT NULL
"""
_COMMIT = """
SELECT * FROM inventory.commit_journal($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
"""
_NO_ENTRIES = [()] * len(Entry.__struct_fields__)


class Committed(Struct):
    head: Head
    held: list[str]
    """The claimed tokens that the ledger holds. Any other is barred for good."""
    has_events: bool
    has_alerts: bool


async def recall(
    ledger: Ledger, store_id: int, names: Collection[str], *, may_stop: bool = False
) -> Recall:
    """It brings only the first SKUs, if they have very many levels."""
    names = list(dict.fromkeys(names))
    skus = [name[len(STOCK) :] for name in names if name.startswith(STOCK)]
    others = [name for name in names if not name.startswith(STOCK)] if skus else names
    generation, seq, token, starting, now_ms, clock_ms, has_standby, records = await ledger.call(
        _RECALL, store_id, skus, others, may_stop
    )
    head = Head(store_id, generation, seq, token, starting)
    return Recall(head, now_ms, records or "", now_ms - clock_ms, has_standby)


async def commit(
    ledger: Ledger,
    recalled: Head,
    entries: Collection[Entry],
    claims: Collection[str],
    *,
    abandon: bool,
) -> Committed:
    """Applies the entries that chain on to the ledger's head.

    Ends the recalled generation when told to `abandon` it, or when a claim is not held.
    """
    size = sum(entry.size for entry in entries)
    seconds = limits.COMMIT_SECONDS * (1 + min(1, size / limits.HUGE_ENTRY_BYTES))
    try:
        async with asyncio.timeout(seconds if entries else None):
            generation, seq, token, starting, *applied = await ledger.call(
                _COMMIT,
                recalled.store_id,
                recalled.generation,
                recalled.seq,
                list(claims),
                abandon,
                *(zip(*map(astuple, entries), strict=True) if entries else _NO_ENTRIES),
            )
    except TimeoutError as error:
        raise TooSlow("Postgres ran out of time", error) from error
    return Committed(Head(recalled.store_id, generation, seq, token, starting), *applied)
