"""Brings the database's schema up to date."""

from contextlib import nullcontext

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from asyncpg import PostgresError
from sqlalchemy import Connection, func, select, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.schema import CreateSchema

from inventory.assets import MIGRATIONS
from inventory.ledger.database import functions
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.revision import has_data, run, step
from inventory.ledger.database.tables import SCHEMA
from inventory.ledger.database.takeover import taken_over
from inventory.settings import SetupError

# A migration takes as long as it takes, and so may the wait for another process's. But it holds
# every lock, so Postgres is to end it soon if this process dies, freezes or is cut off.
# Not every version and system has each setting.
_SETTINGS = text("""
DO $$
DECLARE
  wanted text[];
BEGIN
  FOREACH wanted SLICE 1 IN ARRAY ARRAY[
    ['lock_timeout', '0'], ['statement_timeout', '0'], ['transaction_timeout', '0'],
    ['client_connection_check_interval', '500ms'], ['idle_in_transaction_session_timeout', '30s'],
    ['tcp_keepalives_idle', '15s'], ['tcp_keepalives_interval', '5s'],
    ['tcp_keepalives_count', '3'], ['tcp_user_timeout', '30s']]
  LOOP
    BEGIN
      PERFORM set_config(wanted[1], wanted[2], true);
    EXCEPTION WHEN undefined_object OR invalid_parameter_value THEN
    END;
  END LOOP;
END $$
""")


async def migrate(ledger: Ledger, *, upgrade: bool = True) -> None:
    """Safe in several processes at once: they take turns, and each turn is one transaction.

    Without `upgrade` it sets up an empty database, but only checks one that is in use.
    """
    try:
        async with ledger.transaction(seconds=None) as connection:
            await connection.execute(_SETTINGS)
            with step("waiting for another process's migration"):
                await connection.execute(select(func.pg_advisory_xact_lock(func.hashtext(SCHEMA))))
            await connection.run_sync(_migrate, upgrade)
    except (DBAPIError, PostgresError) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        raise SetupError(f"Cannot migrate the database: {cause}") from error


def revisions(connection: Connection) -> tuple[str | None, list[str]]:
    """The database's revision, and those that this release knows, newest first."""
    context = MigrationContext.configure(connection, opts={"version_table_schema": SCHEMA})
    known = [each.revision for each in ScriptDirectory(str(MIGRATIONS)).walk_revisions()]
    return context.get_current_revision(), known


def upgrade_to(connection: Connection, revision: str) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)


def _migrate(connection: Connection, upgrade: bool) -> None:
    encoding = connection.scalar(select(func.current_setting("server_encoding")))
    if encoding != "UTF8":
        raise SetupError(f"The database's encoding is {encoding}. Create it with ENCODING 'UTF8'.")
    # IF NOT EXISTS would need the right to create schemas even where this one exists.
    if not connection.dialect.has_schema(connection, SCHEMA):
        connection.execute(CreateSchema(SCHEMA))
    current, newest_first = revisions(connection)
    if current == newest_first[0] and functions.are_current(connection):
        return
    if current and current not in newest_first:
        raise SetupError(f"The database is at revision {current}, which is from a newer release.")
    if current and not upgrade:
        raise SetupError("The database is from an older release. Run `inventory migrate`.")
    reporting = has_data.set(bool(current))
    try:
        with taken_over(connection) if current else nullcontext():
            upgrade_to(connection, "head")
            run(connection, functions.replacement())
    finally:
        has_data.reset(reporting)
