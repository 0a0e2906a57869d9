"""A pool of asyncpg connections for single statements.

asyncpg's own pool starts a task and a timer at every release, which costs more than a recall.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import asyncpg

from inventory.ledger.database.statement import Record


class Pool:
    def __init__(
        self, connect: Callable[[], Awaitable["asyncpg.Connection[Any]"]], size: int
    ) -> None:
        self._connect = connect
        self._slots = asyncio.Semaphore(size)
        self._idle: list[asyncpg.Connection[Any]] = []

    async def fetch(self, statement: str, *arguments: object) -> list[Record]:
        async with self._slots:
            while self._idle and self._idle[-1].is_closed():
                self._idle.pop()
            connection = self._idle.pop() if self._idle else await self._connect()
            try:
                rows = await connection.fetch(statement, *arguments, record_class=Record)
            except asyncpg.PostgresError:
                self._idle.append(connection)
                raise
            except BaseException:
                # Closing it politely would wait for a server that may be frozen. If the server has
                # vanished, each idle connection would cost a deadline too.
                connection.terminate()
                self.drop_idle()
                raise
            self._idle.append(connection)
            return rows

    def drop_idle(self) -> None:
        while self._idle:
            self._idle.pop().terminate()
