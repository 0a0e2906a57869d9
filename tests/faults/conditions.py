"""States of Postgres that a test sets up for a while. `sql` runs one statement."""

from contextlib import asynccontextmanager

from tests.support.process import until


@asynccontextmanager
async def on_insert(sql, table, condition, action):
    """Does `action`, in PL/pgSQL, for each new row that meets the condition."""
    await sql(
        "CREATE OR REPLACE FUNCTION public.fault() RETURNS trigger LANGUAGE plpgsql "
        f"AS $$ BEGIN {action}; RETURN NEW; END $$"
    )
    await sql(
        f"CREATE TRIGGER fault BEFORE INSERT ON inventory.{table} FOR EACH ROW "
        f"WHEN ({condition}) EXECUTE FUNCTION public.fault()"
    )
    try:
        yield
    finally:
        await sql(f"DROP TRIGGER fault ON inventory.{table}")


def slow_orders(sql):
    """An order whose id begins with `slow` never finishes its commit."""
    return on_insert(sql, "reservations", "NEW.order_id LIKE 'slow%'", "PERFORM pg_sleep(60)")


def no_room_for_movements(sql):
    """What a full disk gives a commit."""
    error = "RAISE disk_full USING MESSAGE = 'could not extend file: No space left on device'"
    return on_insert(sql, "movements", "true", error)


@asynccontextmanager
async def setting(sql, name, value):
    """For the whole server, and for the sessions that are open too."""

    async def change(statement):
        await sql(f"ALTER SYSTEM {statement}")
        await sql("SELECT pg_reload_conf()")

    await change(f"SET {name} = '{value}'")
    try:
        await until(lambda: sql(f"SELECT 1 WHERE current_setting('{name}') = '{value}'"))
        yield
    finally:
        await change(f"RESET {name}")
        await until(lambda: sql(f"SELECT 1 WHERE current_setting('{name}') <> '{value}'"))
