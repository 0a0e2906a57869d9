import asyncio

import pytest
from sqlalchemy import text

from inventory import runtime
from inventory.api.app import create_app
from inventory.contract import requests
from inventory.ledger.access import stores
from inventory.ledger.orders import reservations
from inventory.settings import SetupError
from inventory.writes import commands, stock_commands
from tests.support.process import new_database
from tests.support.shop import Shop, lines, ok
from tests.support.steps import reserve_command


async def test_several_processes_may_migrate_at_once(deployment):
    runs = await asyncio.gather(*(asyncio.to_thread(deployment.run, "migrate") for _ in range(3)))
    assert [(run.returncode, run.stderr) for run in runs] == [(0, "")] * 3


async def test_commits_are_synchronous_whatever_the_default(urls, service):
    lax = await new_database(urls)
    name = lax.database.split("///")[1].split("?")[0]
    await service.ledger.query(text(f"ALTER DATABASE {name} SET synchronous_commit = off"))
    async with runtime.connect(lax) as other:
        assert tuple(await other.ledger.call("SHOW synchronous_commit")) == ("on",)
        assert await other.ledger.query(text("SHOW synchronous_commit")) == [("on",)]


async def test_a_database_that_cannot_hold_every_id_is_refused(urls):
    latin = await new_database(urls, "ENCODING 'LATIN1' TEMPLATE template0")
    with pytest.raises(SetupError, match="encoding is LATIN1"):
        async with runtime.connect(latin):
            pass


async def test_only_old_tokens_are_pruned(shop):
    await shop.restock({"A": 1})
    await shop.restock({"A": 1})
    await shop.sql(
        "UPDATE inventory.tokens SET committed_at = now() - interval '11 minutes' "
        "WHERE store_id = {id} AND seq = 1"
    )
    await stores.prune_tokens(shop.service.ledger)
    assert await shop.sql("SELECT seq FROM inventory.tokens WHERE store_id = {id}") == [(2,)]


def test_fingerprints_never_change():
    """They are stored, so a change would turn an old request's retry into `id_reused`."""
    restock = requests.Restock("r", [requests.RestockLine("A", 1)])
    made = [
        reserve_command("o", {"A": 1}),
        stock_commands.restock(restock, "test"),
        commands.fulfil("o", requests.Fulfil("f"), "test"),
    ]
    assert [command.request["fingerprint"] for command in made] == [
        "8b3c1f96bf274ee93935e32e",
        "6141223953e6a551cd17746d",
        "d6cfbc317c3e2a2f88ea40d5",
    ]


async def test_plans_made_while_tables_were_empty_do_not_read_the_whole_store(urls):
    async with runtime.connect(await new_database(urls)) as service:
        if (await service.ledger.call("SHOW server_version"))[0].startswith("14."):
            pytest.skip("Postgres 14 reports statistics only after a delay")
        await service.ledger.query(text("VACUUM ANALYZE"))
        shop = await Shop.open(service, create_app(service))
        await shop.restock({f"S{n}": 10**6 for n in range(2000)})
        await shop.policy("S0", max_per_customer=5)

        async def rows_read():
            # The write path keeps to one connection here, which this makes report at once.
            await service.ledger.call("SELECT pg_stat_force_next_flush()")
            [rows] = await service.ledger.call(
                "SELECT sum(pg_stat_get_tuples_returned(oid)) FROM pg_class "
                "WHERE relnamespace = 'inventory'::regnamespace"
            )
            return rows

        async def rows_read_by_a_checkout(name):
            before = await rows_read()
            ok(await shop.reserve(name, {"S0": 1}, customer_id=name))
            ok(await shop.act(name, "confirm"))
            ok(await shop.count("S2", 5, as_of="2026-01-01T00:00:00Z"))
            return await rows_read() - before

        await rows_read_by_a_checkout("first")
        for batch in range(4):
            orders = [{"order_id": f"{batch}-{n}", "lines": lines({"S1": 1})} for n in range(500)]
            await shop.post("/v1/batch/reservations", reservations=orders)
        assert 0 < await rows_read_by_a_checkout("later") < 200


async def test_a_rare_skus_orders_are_found_without_walking_history(urls, monkeypatch):
    async with runtime.connect(await new_database(urls)) as service:
        shop = await Shop.open(service, create_app(service))
        await shop.restock({"RARE": 1})
        ok(await shop.reserve("only", {"RARE": 1}, confirm=True), 201)
        history = """
        INSERT INTO inventory.reservations
          (store_id, order_id, number, created_at, state, movement_ids, record, skus)
        SELECT store_id, 'o' || n, n, now(), 'fulfilled', movement_ids, record,
          ARRAY['S' || n % 50]
        FROM inventory.reservations, generate_series(2, 300000) AS n
        """
        for statement in (history, "VACUUM ANALYZE inventory.reservations"):
            await service.ledger.query(text(statement), 120)
        rows_read = []

        async def counted(query):
            count = text("SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables")
            async with service.ledger.transaction(seconds=None) as connection:
                await connection.execute(text("SET LOCAL max_parallel_workers_per_gather = 0"))
                before = await connection.scalar(count)
                rows = (await connection.execute(query)).all()
                rows_read.append(await connection.scalar(count) - before)
            return rows

        monkeypatch.setattr(service.ledger, "query", counted)
        page = await reservations.find(
            service.ledger, shop.id, requests.FindReservations(sku="RARE")
        )
        assert [order.order_id for order in page.items] == ["only"]
        assert 0 < sum(rows_read) < 100
