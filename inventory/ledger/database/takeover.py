"""Takes a ledger that is in use from an older release's workers, which may still be running."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from asyncpg import DeadlockDetectedError, QueryCanceledError
from sqlalchemy import Connection, text
from sqlalchemy.util import await_

from inventory.ledger.database.revision import run, step

_PAUSE_SECONDS = 1

# The head first, which is where every write starts.
_TABLES = text("""
SELECT string_agg(oid::regclass::text, ', ' ORDER BY relname <> 'stores') FROM pg_class
WHERE relnamespace = 'inventory'::regnamespace AND relkind = 'r'
""")
# Postgres looks for a deadlock only after a wait of `deadlock_timeout`, and we give way sooner.
_BRIEFLY = """
SAVEPOINT locking;
SELECT set_config('statement_timeout', least(setting::integer / 2 + 1, 500)::text, true)
FROM pg_settings WHERE name = 'deadlock_timeout'
"""
# So that whoever could use a table can use the one that replaces it.
_AS_OWNER = """
SELECT set_config('role', pg_get_userbyid(relowner), true) FROM pg_class
WHERE oid = 'inventory.stores'::regclass AND pg_get_userbyid(relowner) <> current_user
"""
_GRANTS = text("""
SELECT relname, format('GRANT %s ON inventory.%I TO %s %s', privilege_type, relname,
  coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'),
  CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
FROM pg_class, aclexplode(relacl)
WHERE relnamespace = 'inventory'::regnamespace AND relkind = 'r' AND grantee <> relowner
""")
# A new generation bars whatever the old workers had decided. It is set by rewriting the table: a
# recall that waited for our locks has a snapshot in which rewritten tables are empty, and it must
# find no store, and not a store with no orders.
_END_GENERATIONS = """
ALTER TABLE inventory.stores
  ALTER generation TYPE text USING gen_random_uuid(),
  ALTER start_seq TYPE bigint USING seq,
  ALTER changed_at TYPE timestamptz USING clock_timestamp()
"""


@contextmanager
def taken_over(connection: Connection) -> Iterator[None]:
    """Nobody else can read or write from here until the transaction ends."""
    with step("waiting for other sessions to let go of the tables"):
        _lock(connection, connection.execute(_TABLES).scalar_one())
    run(connection, _AS_OWNER)
    grants = connection.execute(_GRANTS).all()
    yield
    for table, grant in grants:
        if connection.dialect.has_table(connection, table, "inventory"):
            run(connection, grant)
    run(connection, _END_GENERATIONS)


def _lock(connection: Connection, tables: str) -> None:
    """All at once or none, since queries take their tables in any order."""
    # This waits for no read or write, but it ends any autovacuum, which a brief wait would not.
    run(connection, f"LOCK {tables} IN SHARE UPDATE EXCLUSIVE MODE")
    while True:
        run(connection, _BRIEFLY)
        try:
            run(connection, f"LOCK {tables}; SET LOCAL statement_timeout = 0; RELEASE locking")
            return
        except (QueryCanceledError, DeadlockDetectedError):
            run(connection, "ROLLBACK TO locking; RELEASE locking")
            await_(asyncio.sleep(_PAUSE_SECONDS))
