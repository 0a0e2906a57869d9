"""Connections to Postgres, and what its failures mean."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from functools import cached_property
from typing import Any

import asyncpg
from sqlalchemy import ExceptionContext, Executable, Row, event, exc
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from inventory.contract import limits
from inventory.contract.refusals import Unavailable
from inventory.ledger.database.address import address
from inventory.ledger.database.hosts import Hosts
from inventory.ledger.database.pool import Pool
from inventory.ledger.database.statement import Record, Statement

_WRITE_CONNECTIONS = 8
_READ_CONNECTIONS = 6
_URGENT_CONNECTIONS = 2

# Whatever the server's defaults: a commit is on disk, and a statement that waited for a lock
# sees what the lock's holder wrote. The wait is bounded, because a server does not notice that a
# waiting client has left: one locked store would fill every connection slot. Compiling a query
# takes longer than running any of ours. An idle connection is never ended: one that was sent a
# statement just then would leave it in doubt whether the statement ran.
_SESSION = f"""
SELECT set_config('synchronous_commit',
                  coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), false),
       set_config('default_transaction_isolation', 'read committed', false),
       set_config('jit', 'off', false),
       CASE WHEN current_setting('idle_session_timeout', true) <> '0'
            THEN set_config('idle_session_timeout', '0', false) END,
       set_config('lock_timeout', '{limits.DEADLINE_SECONDS - limits.PROBE_SECONDS}s', false)
"""
_PING = "SELECT 1"
# SQLSTATE classes: cardinality, data, constraint, program limit, and raised by a function.
_BAD_DATA = ("21", "22", "23", "54", "P0")
_BAD_STATEMENT = "42"
_READ_ONLY, _CANCELLED = "25006", "57014"
# Also a full disk, no memory, and the class of I/O errors.
_NO_WRITES = (_READ_ONLY, "53100", "53200", "58")
_FAILURES = (
    OSError,
    asyncpg.PostgresError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    exc.DBAPIError,
    exc.TimeoutError,
)


class DataRefused(Exception):
    """Postgres would refuse this data however often it were sent."""


class WritesRefused(Unavailable):
    """Postgres answers, but stores nothing for now. The statement had no effect."""


class TooSlow(Unavailable):
    """A statement ran out of time, by the server's `statement_timeout` or by our own bound."""


@contextmanager
def _reaching_postgres() -> Iterator[None]:
    try:
        yield
    except _FAILURES as failure:
        error = failure.orig if isinstance(failure, exc.DBAPIError) and failure.orig else failure
        state = getattr(error, "sqlstate", None) or ""
        if state.startswith(_BAD_DATA):
            raise DataRefused(str(error)) from failure
        if state.startswith(_BAD_STATEMENT):
            raise
        if state.startswith(_NO_WRITES):
            raise WritesRefused("Postgres takes no writes", error) from failure
        if state == _CANCELLED:
            raise TooSlow("Postgres ran out of time", error) from failure
        raise Unavailable("Postgres is unavailable", error) from failure


def _replace_if_closed(connection: Any, *_: object) -> None:
    """The server ended it while it lay in the pool, so nothing has been sent on it."""
    if connection.driver_connection.is_closed():
        raise exc.DisconnectionError


def _reconnect_if_read_only(context: ExceptionContext) -> None:
    if getattr(context.original_exception, "sqlstate", None) == _READ_ONLY:
        context.is_disconnect = True


def _is_long(seconds: float | None) -> bool:
    """Work with such a bound first tries its connection, which may have gone silent in the pool."""
    return seconds is None or seconds > limits.DEADLINE_SECONDS


def of_store(rows: list[Record]) -> Record:
    if not rows:
        raise Unavailable("The ledger no longer has this store")
    return rows[0]


class Ledger:
    """Queries go through SQLAlchemy.

    Recall, commit and the commonest statements go straight to asyncpg, on pools of their own:
    SQLAlchemy costs several times what they do, and slow queries must not keep them waiting.
    """

    def __init__(self, url: str, connections: int = _READ_CONNECTIONS) -> None:
        self._url = url
        self._address = address(url)
        self._hosts = Hosts(self._address.hosts)
        self._engine = create_async_engine(
            "postgresql+asyncpg://",
            creator=self._connect_for_queries,
            isolation_level="AUTOCOMMIT",
            pool_size=connections,
            max_overflow=0,
            hide_parameters=True,
        )
        event.listen(self._engine.sync_engine, "checkout", _replace_if_closed)
        event.listen(self._engine.sync_engine, "handle_error", _reconnect_if_read_only)
        self._write_pool = Pool(self._connect, _WRITE_CONNECTIONS)
        self._fetch_pool = Pool(self._connect, connections)

    @cached_property
    def urgent(self) -> "Ledger":
        """For the short queries that expiry and revocation wait on. No caller's read delays it."""
        return Ledger(self._url, _URGENT_CONNECTIONS)

    async def close(self) -> None:
        for ledger in (self, self.urgent):
            await ledger._write_pool.close()
            await ledger._fetch_pool.close()
            await ledger._engine.dispose()

    async def call(self, statement: str, *arguments: object) -> Record:
        """Runs a write-path statement, which gives one row. The caller sets the deadline."""
        with _reaching_postgres():
            return of_store(await self._write_pool.fetch(statement, *arguments))

    async def fetch(
        self, statement: Statement, seconds: float = limits.DEADLINE_SECONDS, /, **given: object
    ) -> list[Record]:
        with _reaching_postgres():
            if _is_long(seconds):  # The pool gives next the connection that it took back last.
                async with asyncio.timeout(limits.DEADLINE_SECONDS):
                    await self._fetch_pool.fetch(_PING)
            async with asyncio.timeout(seconds):
                return await self._fetch_pool.fetch(statement.sql, *statement.arguments(given))

    async def query(
        self, statement: Executable, seconds: float | None = limits.DEADLINE_SECONDS
    ) -> Sequence[Row[*tuple[Any, ...]]]:
        """Runs a statement that is safe to repeat."""
        task = asyncio.create_task(self._query(statement, seconds))
        with _reaching_postgres():
            try:
                # Shielded, because SQLAlchemy takes seconds to let go of a frozen connection.
                # Not `wait_for`, which in Python 3.11 can drop a cancellation and so stall a drain.
                async with asyncio.timeout(seconds):
                    return await asyncio.shield(task)
            finally:
                task.cancel()

    @asynccontextmanager
    async def transaction(
        self, seconds: float | None = limits.DEADLINE_SECONDS
    ) -> AsyncIterator[AsyncConnection]:
        with _reaching_postgres():
            async with asyncio.timeout(seconds), self._connection(seconds) as connection:
                await connection.execution_options(isolation_level="READ COMMITTED")
                async with connection.begin():
                    yield connection

    @asynccontextmanager
    async def _connection(self, seconds: float | None) -> AsyncIterator[AsyncConnection]:
        async with self._engine.connect() as connection:
            if _is_long(seconds):
                async with asyncio.timeout(limits.DEADLINE_SECONDS):
                    await connection.exec_driver_sql(_PING)
                await connection.commit()
            yield connection

    async def _query(
        self, statement: Executable, seconds: float | None
    ) -> Sequence[Row[*tuple[Any, ...]]]:
        try:
            return await self._execute(statement, seconds)
        except exc.DBAPIError as error:
            if not error.connection_invalidated:
                raise
        # The pooled connections were from before a restart, and have now been dropped.
        return await self._execute(statement, seconds)

    async def _execute(
        self, statement: Executable, seconds: float | None
    ) -> Sequence[Row[*tuple[Any, ...]]]:
        async with self._connection(seconds) as connection:
            result = await connection.execute(statement)
            return result.all() if result.returns_rows else []

    def _connect_for_queries(self) -> Any:
        unnamed = {"prepared_statement_cache_size": 0, "prepared_statement_name_func": lambda: ""}
        return self._engine.dialect.loaded_dbapi.connect(
            async_creator_fn=self._connect, **({} if self._address.keeps_statements else unnamed)
        )

    async def _connect(self) -> "asyncpg.Connection[Any]":
        connection = await self._hosts.connect()
        try:
            await connection.execute(_SESSION)
        except BaseException:
            connection.terminate()
            raise
        return connection
