"""The tables that the code declares are, in every detail, those that the migrations make."""

import pytest
from sqlalchemy import text

from inventory import runtime
from inventory.ledger.database.tables import metadata
from tests.support.process import new_database

# A line for each fact, as Postgres itself puts it.
FACTS = text("""
WITH tables AS (
  SELECT oid, relname, relkind, relpersistence, relhassubclass, reloptions FROM pg_class
  WHERE relnamespace = 'inventory'::regnamespace AND relkind IN ('r', 'p')
    AND relname <> 'alembic_version')
SELECT concat_ws(' ', 'table', relname, relkind, relpersistence, relhassubclass, reloptions)
FROM tables
UNION ALL
SELECT concat_ws(' ', 'column', relname, rank() OVER (PARTITION BY relname ORDER BY attnum),
  attname, format_type(atttypid, atttypmod), attcollation::regcollation, attnotnull, attstorage,
  attidentity, attgenerated, pg_get_expr(adbin, adrelid))
FROM tables JOIN pg_attribute ON attrelid = tables.oid AND attnum > 0 AND NOT attisdropped
LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
UNION ALL
SELECT concat_ws(' ', 'constraint', relname, pg_get_constraintdef(pg_constraint.oid))
FROM tables JOIN pg_constraint ON conrelid = tables.oid AND contype <> 'n'
UNION ALL
SELECT pg_get_indexdef(indexrelid) FROM tables JOIN pg_index ON indrelid = tables.oid
UNION ALL
SELECT concat_ws(' ', 'type', enumtypid::regtype, array_agg(enumlabel ORDER BY enumsortorder))
FROM pg_enum GROUP BY enumtypid
""")
# This expression is stated once, in its migration.
UNDECLARED = "ALTER TABLE inventory.skus ALTER likeness DROP EXPRESSION"


@pytest.fixture(scope="module")
async def ledger(urls):
    async with runtime.connect(await new_database(urls)) as service:
        yield service.ledger


async def differences(ledger, damage=""):
    async with ledger.transaction(seconds=None) as connection:
        for statement in filter(None, [UNDECLARED, *damage.split(";")]):
            await connection.exec_driver_sql(statement)
        migrated = set(await connection.scalars(FACTS))
        for statement in "DROP SCHEMA inventory CASCADE", "CREATE SCHEMA inventory":
            await connection.exec_driver_sql(statement)
        await connection.run_sync(metadata.create_all)
        declared = set(await connection.scalars(FACTS))
        await connection.rollback()
    return [
        *(f"only in the migrations: {fact}" for fact in sorted(migrated - declared)),
        *(f"only declared: {fact}" for fact in sorted(declared - migrated)),
    ]


async def test_the_migrations_make_the_tables_that_are_declared(ledger):
    found = await differences(ledger)
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (
            "DROP INDEX inventory.levels_short;"
            "CREATE INDEX levels_short ON inventory.levels (store_id, sku) WHERE NOT short",
            "WHERE (NOT short)",
        ),
        ("ALTER TABLE inventory.tokens ADD CHECK (seq > 7)", "seq > 7"),
        ("ALTER TABLE inventory.stores ALTER seq SET DEFAULT 77", "77"),
        ("ALTER TABLE inventory.skus ALTER renamed DROP EXPRESSION", "record ? 'code'"),
        ("ALTER TABLE inventory.movements ALTER reported TYPE bigint", "reported bigint"),
        ('ALTER TABLE inventory.movements ALTER actor TYPE text COLLATE "C"', 'actor text "C"'),
        ("ALTER TABLE inventory.levels SET (fillfactor = 77)", "fillfactor=77"),
        ("ALTER TYPE inventory.movement_kind ADD VALUE 'theft'", "theft"),
        ("CREATE TABLE inventory.leftover ()", "leftover"),
    ],
)
async def test_a_difference_is_named(ledger, damage, named):
    assert any(named in difference for difference in await differences(ledger, damage))


async def test_the_tables_that_the_commit_updates_by_ctid_have_no_partitions(ledger):
    """Partitions repeat each other's ctids, so it would change rows that it was not asked to."""
    plain = text("""
    SELECT count(*) FROM pg_class WHERE relkind = 'r' AND NOT relhassubclass
      AND oid IN ('inventory.levels'::regclass, 'inventory.reservations'::regclass)
    """)
    assert await ledger.query(plain) == [(2,)]
