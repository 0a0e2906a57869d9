"""A migration shows its progress, takes as long as it needs, and can be stopped at any point."""

import asyncio
import json
import signal
import subprocess
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import asyncpg
import pytest

from inventory import settings
from inventory.contract import limits
from inventory.embedded.servers import programs
from tests.faults.proxy import Proxy
from tests.operations.pause import pause_after
from tests.operations.test_releases import DUMPS, load
from tests.support.process import until
from tests.support.shop import ok

PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.fixture
def old(deployment):
    load(DUMPS[0], deployment.urls)
    return deployment


@pytest.fixture
async def database(old):
    connection = await asyncpg.connect(old.urls.database)
    yield connection
    await connection.close()


def dump(urls):
    command = [programs(settings.load().cache_dir) / "pg_dump", "-n", "inventory", urls.database]
    # Lines that start with a backslash hold a random key.
    return [line for line in subprocess.check_output(command).splitlines() if line[:1] != b"\\"]


def steps(log):
    entries = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
    return [entry for entry in entries if entry["event"] == "migrating"]


async def finished(process):
    _, log = await asyncio.to_thread(process.communicate, timeout=60)
    return process.returncode, log


async def test_it_shows_progress_and_outlasts_every_timeout(old, database):
    name = await database.fetchval("SELECT current_database()")
    timeouts = "SELECT name FROM pg_settings WHERE name ~ '^(statement|lock|transaction)_timeout'"
    async with pause_after(old.urls, "CREATE TYPE") as pause:
        for (timeout,) in await database.fetch(timeouts):
            await database.execute(f"ALTER DATABASE {name} SET {timeout} = '2s'")
        server = old.launch()
        await pause.reached()
        second = old.start("migrate", **PIPES)
        await until(lambda: any("seconds" in step for step in steps(server.err.read_text())))
        *_, started, going_on = steps(server.err.read_text())
        assert started["step"] == going_on["step"] == "movements"
        assert going_on["seconds"] > limits.DEADLINE_SECONDS
    await until(server.has_started)
    assert ok(server.http.get("/v1/reservations/held"))["order_id"] == "held"
    assert (await finished(second))[0] == 0


@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "SIGKILL", "SIGSTOP", "cut off"])
async def test_one_that_is_interrupted_lets_go_and_changes_nothing(old, how):
    before, url = dump(old.urls), urlsplit(old.urls.database)
    socket = Path(parse_qs(url.query)["host"][0], ".s.PGSQL.5432")
    async with Proxy(socket) as proxy, pause_after(old.urls, "CREATE TYPE") as pause:
        old.configure(database_url=f"postgresql://postgres@127.0.0.1:{proxy.port}{url.path}")
        process = old.start("migrate", **PIPES)
        await pause.reached()
        assert await pause.locks("mode = 'AccessExclusiveLock'")
        if how == "cut off":
            proxy.point_at(socket)
        else:
            process.send_signal(signal.Signals[how])
        if how == "SIGSTOP":  # Nothing shows that it has gone until its statement ends.
            await pause.end()

        async def has_let_go():
            return not await pause.locks("mode = 'AccessExclusiveLock'")

        try:
            await until(has_let_go)
        finally:
            process.send_signal(signal.SIGCONT)
        status, log = await finished(process)
    assert status
    assert "Traceback" not in log
    assert dump(old.urls) == before
    old.configure(database_url=old.urls.database)
    again = old.run("migrate")
    assert again.returncode == 0, again.stderr
    assert {"movements", "reservations"} < {step["step"] for step in steps(again.stderr)}
    assert old.run("verify").returncode == 0


async def test_it_gives_way_to_a_transaction_that_takes_its_tables_in_another_order(old, database):
    async with pause_after(old.urls, "CREATE TYPE") as pause, database.transaction():
        await pause.end()
        await database.execute("UPDATE inventory.levels SET on_hand = on_hand")
        process = old.start("migrate", **PIPES)
        await until(lambda: pause.locks("mode = 'AccessExclusiveLock' AND NOT granted"))
        await database.execute("UPDATE inventory.stores SET seq = seq")
        assert process.poll() is None
    status, log = await finished(process)
    assert status == 0, log


async def test_the_rewritten_tables_keep_their_owner_and_their_grants(old, database):
    owner, reader = [await database.fetchval("SELECT current_database()") + n for n in "ab"]
    await database.execute(f"""
        CREATE ROLE {owner}; CREATE ROLE {reader};
        ALTER SCHEMA inventory OWNER TO {owner};
        GRANT SELECT ON inventory.movements TO {reader}""")
    for (statement,) in await database.fetch(f"""
        SELECT format('ALTER TABLE inventory.%I OWNER TO {owner}', tablename)
        FROM pg_tables WHERE schemaname = 'inventory'"""):
        await database.execute(statement)
    run = old.run("migrate")
    assert run.returncode == 0, run.stderr
    tables = await database.fetch(f"""
        SELECT tablename, tableowner,
          has_table_privilege('{reader}', 'inventory.' || tablename, 'SELECT') AS readable
        FROM pg_tables WHERE schemaname = 'inventory'""")
    assert {table["tableowner"] for table in tables} == {owner}
    assert [table["tablename"] for table in tables if table["readable"]] == ["movements"]


async def test_a_view_on_a_rewritten_table_is_named_and_kept(old, database):
    await database.execute("CREATE VIEW public.sales AS SELECT sku FROM inventory.movements")
    run = old.run("migrate")
    assert run.returncode == 1
    assert "view sales depends on" in run.stderr
    assert await database.fetchval("SELECT count(*) FROM public.sales")


async def test_a_snapshot_from_before_finds_no_store_where_it_would_find_no_orders(old, database):
    async with database.transaction(isolation="repeatable_read"):
        await database.execute("SELECT 1")
        assert old.run("migrate").returncode == 0
        for table in "reservations", "stores":
            assert await database.fetchval(f"SELECT count(*) FROM inventory.{table}") == 0
