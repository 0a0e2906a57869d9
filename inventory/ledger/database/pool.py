"""A pool of asyncpg connections for single statements.

asyncpg's own pool starts a task and a timer at every release, which costs more than a recall.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import asyncpg

from inventory.contract import limits
from inventory.ledger.database.statement import Record


class Pool:
    def __init__(
        self, connect: Callable[[], Awaitable["asyncpg.Connection[Any]"]], size: int
    ) -> None:
        self._connect = connect
        self._slots = asyncio.Semaphore(size)
        self._idle: list[asyncpg.Connection[Any]] = []
        self._closing: set[asyncio.Task[None]] = set()

    async def fetch(self, statement: str, *arguments: object) -> list[Record]:
        async with self._slots:
            while self._idle and self._idle[-1].is_closed():
                self._idle.pop()
            connection = self._idle.pop() if self._idle else await self._connect()
            try:
                rows = await connection.fetch(statement, *arguments, record_class=Record)
            except asyncpg.ReadOnlySQLTransactionError:
                # The session may stay read-only, and the address may now lead to another server.
                self._drop(connection)
                raise
            except asyncpg.PostgresError:
                self._idle.append(connection)
                raise
            except BaseException:
                self._drop(connection)
                raise
            self._idle.append(connection)
            return rows

    async def close(self) -> None:
        self._drop_idle()
        await asyncio.gather(*self._closing)

    def _drop(self, connection: "asyncpg.Connection[Any]") -> None:
        """The idle ones go too: if the server has vanished, each would cost a deadline."""
        self._drop_idle()
        closing = asyncio.create_task(_close(connection))
        self._closing.add(closing)
        closing.add_done_callback(self._closing.discard)

    def _drop_idle(self) -> None:
        while self._idle:
            self._idle.pop().terminate()


async def _close(connection: "asyncpg.Connection[Any]") -> None:
    """Lets asyncpg cancel the statement, which Postgres would run to its end for nobody."""
    with suppress(Exception):  # It is then closed by force.
        await connection.close(timeout=limits.PROBE_SECONDS)
