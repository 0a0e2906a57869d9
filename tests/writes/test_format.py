"""What the stored format has room for, before any request can ask for it."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from sqlalchemy import text

from inventory import runtime
from inventory.contract.requests import FindMovements, FindStock
from inventory.ledger.audit import differences
from inventory.ledger.database.connection import DataRefused
from inventory.ledger.stock import catalogue, movements, trends
from tests.support.process import new_database
from tests.support.shop import Shop, lines, ok


@pytest.fixture
async def shop(service, app):
    """Not verified afterwards: these write to the ledger behind Redis's back."""
    return await Shop.open(service, app)


def set_record(shop, sku, fields):
    change = f"SET record = record || jsonb_build_object({fields})"
    return shop.sql(f"UPDATE inventory.skus {change} WHERE store_id = {{id}} AND sku = '{sku}'")


@pytest.mark.parametrize("location", [None, "default"])
async def test_skus_are_listed_paged_and_searched_by_their_codes(shop, location):
    await shop.restock(dict.fromkeys("ABCDE", 1))
    await set_record(shop, "A", "'code', 'D2'")
    await set_record(shop, "E", "'code', 'A2'")
    await set_record(shop, "C", "'deleted', true")

    async def listed(after=None, **wanted):
        asked = FindStock(limit=1, after=after, location=location, **wanted)
        page = await catalogue.find(shop.service.ledger, shop.id, asked)
        return page.items + (await listed(page.next, **wanted) if page.next else [])

    assert await listed() == ["E", "B", "D", "A"]
    assert await listed(q="d") == ["D", "A"]


async def test_a_code_is_one_skus_until_that_is_deleted(shop):
    await shop.restock({"A": 1, "B": 1})
    with pytest.raises(DataRefused, match="skus_by_code"):
        await set_record(shop, "B", "'code', 'A'")
    await set_record(shop, "A", "'deleted', true")
    await set_record(shop, "B", "'code', 'A'")


async def test_fractions_are_exact_and_whole_units_stay_integers(shop):
    ledger, mine = shop.service.ledger, "WHERE store_id = {id}"
    for _ in range(3):
        await shop.restock({"A": 1})
    await shop.sql(f"UPDATE inventory.movements SET on_hand_delta = (ARRAY[.1, .2, .7])[id] {mine}")
    await shop.sql(f"UPDATE inventory.levels SET on_hand = 1.000 {mine}")
    assert await differences(ledger, shop.id) == []
    moved = await movements.find(ledger, shop.id, "A", FindMovements())
    assert [each.on_hand_delta for each in moved.items] == [Decimal(f"0.{n}") for n in (1, 2, 7)]
    readings = await trends.levels(ledger, shop.id, "A", 9)
    assert [str(each.on_hand) for each in readings] == ["0.1", "0.3", "1"]
    await shop.sql(f"UPDATE inventory.levels SET on_hand = 1.001 {mine}")
    assert len(await differences(ledger, shop.id)) == 1


@pytest.mark.parametrize("amount", ["NaN", "Infinity", "-0.001"])
@pytest.mark.parametrize("count", ["on_hand", "reserved"])
async def test_a_level_takes_only_what_can_be_counted(shop, count, amount):
    await shop.restock({"A": 1})
    with pytest.raises(DataRefused):
        await shop.sql(f"UPDATE inventory.levels SET {count} = '{amount}' WHERE store_id = {{id}}")


async def test_orders_are_counted_across_milestones(shop, clock):
    await shop.restock({"A": 1000})
    made, edges = [63, 1, 0, 1, 200, 55], [datetime(2000, 1, 1, tzinfo=UTC)]
    for at, count in enumerate(made):
        orders = [{"order_id": f"{at}-{n}", "lines": lines({"A": 1})} for n in range(count)]
        if orders:
            ok(await shop.post("/v1/batch/reservations", reservations=orders))
        edges.append(datetime.fromisoformat(await clock.now()) + timedelta(seconds=30))
        await clock.advance(60)
    assert await trends.orders_between(shop.service.ledger, shop.id, edges, 1000) == made


@pytest.mark.parametrize("analysed", [False, True])
async def test_a_plan_made_while_there_were_no_skus_finds_one_by_its_identity(urls, analysed):
    async with runtime.connect(await new_database(urls)) as service:
        store_id = await service.default_store_id()
        if analysed:
            await service.ledger.query(text("VACUUM ANALYZE"))
        one = text(f"SELECT * FROM inventory.stock_records({store_id}, '{{S999}}')")
        fill = f"""INSERT INTO inventory.skus (store_id, sku, record)
                   SELECT {store_id}, 'S' || n, '{{}}' FROM generate_series(1, 999) AS n"""
        rows_read = text("""SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables
                            WHERE relname = 'skus'""")
        async with service.ledger.transaction() as connection:
            await connection.execute(one)
            await connection.execute(text(fill))
            before = await connection.scalar(rows_read)
            await connection.execute(one)
            assert await connection.scalar(rows_read) - before == 1
