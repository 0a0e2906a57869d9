"""Brings the database's schema up to date."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from asyncpg import PostgresError
from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.schema import CreateSchema
from sqlalchemy.util import await_

from inventory.assets import MIGRATIONS
from inventory.ledger.database import functions
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.tables import SCHEMA
from inventory.settings import SetupError


async def migrate(ledger: Ledger, *, upgrade: bool = True) -> None:
    """Safe in several processes at once: they take turns, and each turn is one transaction.

    Without `upgrade` it sets up an empty database, but only checks one that is in use.
    """
    try:
        async with ledger.transaction() as connection:
            # Another process's turn may take as long as its migration does.
            await connection.execute(select(func.set_config("lock_timeout", "0", True)))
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


def run_files(connection: Connection, folder: Path) -> None:
    """Runs a revision's SQL files, in the order of their names."""
    for path in sorted(folder.glob("*.sql")):
        _run(connection, path.read_text())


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
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
    _run(connection, functions.replacement())


def _run(connection: Connection, statements: str) -> None:
    # SQLAlchemy prepares what it runs, which allows one statement at a time. asyncpg takes many.
    driver = connection.connection.driver_connection
    assert driver is not None
    await_(driver.execute(statements))
