"""Stops a migration at a chosen statement, and shows who is waiting for what."""

from contextlib import asynccontextmanager

import asyncpg

from tests.support.process import until

_PAUSE = """
CREATE FUNCTION public.pause() RETURNS event_trigger LANGUAGE plpgsql
  AS 'BEGIN PERFORM pg_advisory_xact_lock(1); END';
CREATE EVENT TRIGGER pause ON ddl_command_end WHEN TAG IN ('{}') EXECUTE FUNCTION public.pause();
SELECT pg_advisory_lock(1);
"""
_LOCKS = """
SELECT count(*) FROM pg_locks
WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database()) AND {}
"""


class Pause:
    def __init__(self, connection):
        self.connection = connection

    async def locks(self, condition):
        return await self.connection.fetchval(_LOCKS.format(condition))

    async def reached(self):
        await until(lambda: self.locks("locktype = 'advisory' AND objid = 1 AND NOT granted"))

    async def end(self):
        await self.connection.execute("SELECT pg_advisory_unlock_all()")


@asynccontextmanager
async def pause_after(urls, statement):
    connection = await asyncpg.connect(urls.database)
    try:
        await connection.execute(_PAUSE.format(statement))
        yield Pause(connection)
    finally:
        await connection.close()
