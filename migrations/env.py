"""Run by `inventory migrate`, which supplies the connection and its transaction."""

from alembic import context

from inventory.ledger.database.tables import SCHEMA

context.configure(connection=context.config.attributes["connection"], version_table_schema=SCHEMA)
context.run_migrations()
