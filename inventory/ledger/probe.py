"""A real write that shows whether Postgres would take an order's. Its SQL is in functions/."""

import asyncio

import asyncpg
import msgspec

from inventory.contract import limits
from inventory.contract.journal import ROWS
from inventory.ledger.database.connection import DataRefused, Ledger, TooSlow, WritesRefused

_SECTIONS = "levels", "movements", "orders"
_CELLS = {
    **dict.fromkeys(("sku", "location", "order_id", "skus", "actor"), "probe"),
    **dict.fromkeys(("on_hand", "reserved", "on_hand_delta", "reserved_delta"), "0"),
    "kind": "reserve",
    "state": "released",
    "record": "{}",
}
_ENTRY = (
    *("\t".join(_CELLS.get(cell, "") for cell in ROWS[name]).encode() for name in _SECTIONS),
    msgspec.json.encode(
        {"at_ms": 0, "orders_are_new": True, "rows": dict.fromkeys((*_SECTIONS, "events"), 1)}
    ),
)


async def try_write(ledger: Ledger) -> None:
    """It waits for no store's lock, and for no connection that a store's writes may hold."""
    try:
        async with asyncio.timeout(limits.PROBE_SECONDS):
            await ledger.urgent.call("SELECT inventory.try_write($1, $2, $3, $4)", *_ENTRY)
    except TimeoutError as error:
        raise TooSlow("Postgres did not finish a write in time", error) from error
    except (DataRefused, asyncpg.PostgresError) as error:
        raise WritesRefused("Postgres takes no writes", error) from error
