"""Covering goes on to the end, oldest first, however long and tangled the queues are."""

import pytest

from inventory.contract import requests
from inventory.ledger.stock import follow_ups
from inventory.writes import follow_up, stock_commands
from tests.support.shop import lines, ok


async def backorder(shop, orders, **options):
    """`orders` gives each order's quantities by its id."""
    bodies = [
        {"order_id": name, "lines": lines(quantities), "force": True, **options}
        for name, quantities in orders.items()
    ]
    results = ok(await shop.post("/v1/batch/reservations", reservations=bodies))["results"]
    assert {result["status"] for result in results} == {201}


async def waiting(shop):
    rows = await shop.sql("SELECT order_id FROM inventory.backorders WHERE store_id = {id}")
    return {order_id for (order_id,) in rows}


async def restock_only(shop, location, quantities):
    """Leaves the covering to the test."""
    located = [requests.RestockLine(sku, units, location) for sku, units in quantities.items()]
    body = requests.Restock(f"r{(await shop.head()).seq}", located)
    await shop.store.batcher.submit([stock_commands.restock(body, "test")])


async def cover_a_page(shop):
    """Gives whether there was one."""
    covers = await follow_ups.next_covers(shop.service.ledger, shop.id)
    for cover in covers:
        await shop.store.submit(follow_up._cover_command(cover))
    return bool(covers)


async def kits_of_box(shop, count):
    numbers = range(count)
    await shop.restock({f"OWN{n}": 2 for n in numbers})
    ok(await shop.policy("BOX"))
    recipes = [[requests.Line("BOX", 1), requests.Line(f"OWN{n}", 1)] for n in numbers]
    await shop.store.batcher.submit(
        [
            stock_commands.set_policy(f"KIT{n}", requests.SetPolicy(components=recipes[n]))
            for n in numbers
        ]
    )


@pytest.mark.parametrize("each", [1, 2])
async def test_many_kits_are_covered_after_redis_is_lost(shop, each):
    await kits_of_box(shop, 30)
    ok(await shop.policy("MUG"))
    await backorder(shop, {f"o{n}": {f"KIT{n % 30}": 1} for n in range(30 * each)})
    await backorder(shop, {"box": {"BOX": 1}, "mug": {"MUG": 1}})
    await shop.lose_redis()
    await shop.restock({"BOX": 100, "MUG": 1})
    await shop.store.follow_up.start()
    assert await waiting(shop) == set()


@pytest.mark.parametrize("each", [1, 2])
async def test_different_kits_that_wait_for_one_part_take_few_pages(shop, each):
    await kits_of_box(shop, 200)
    await backorder(shop, {f"o{n}": {f"KIT{n // each}": 1} for n in range(200 * each)})
    await restock_only(shop, "default", {"BOX": 400})
    pages = 0
    while await cover_a_page(shop):
        pages += 1
    assert await waiting(shop) == set()
    assert pages <= 6 * each


async def test_stock_that_keeps_coming_does_not_keep_a_pass_from_its_end(shop):
    await shop.location("empty", 1)
    ok(await shop.policy("A"))
    stuck = {f"stuck{n}": {"A": 1} for n in range(350)}
    await backorder(shop, stuck, locations=["empty"])
    await backorder(shop, {"behind": {"A": 1}})
    await restock_only(shop, "default", {"A": 1000})
    for _ in range(4):
        await cover_a_page(shop)
        await restock_only(shop, "default", {"A": 1})
    assert await waiting(shop) == set(stuck)


async def test_stock_that_comes_in_the_middle_of_a_pass_goes_to_the_oldest(shop):
    await shop.location("shop", 1)
    ok(await shop.policy("A"))
    orders = {f"o{n}": {"A": 1} for n in range(150)}
    await backorder(shop, orders, locations=["shop"])
    await restock_only(shop, "default", {"A": 1000})
    await cover_a_page(shop)
    await restock_only(shop, "shop", {"A": 1})
    while await cover_a_page(shop):
        pass
    assert await waiting(shop) == set(orders) - {"o0"}


@pytest.mark.parametrize("sku", ["A", "KIT"])
async def test_a_shops_shelf_lets_no_order_take_what_came_for_a_backorder(shop, sku):
    await shop.location("shop", 1, explicit_only=True)
    await shop.restock_at("shop", {"A": 12})
    await shop.kit("KIT", {"A": 1})
    await backorder(shop, {"early": {"A": 3}})
    await restock_only(shop, "default", {"A": 4})
    assert (await shop.offer(sku), await shop.offer(sku, locations=["shop"])) == (1, 12)
    assert (await shop.stock("A"))["locations"][0]["available"] == 1
    assert (await shop.reserve("late", {sku: 2})).json()["code"] == "insufficient_stock"
    ok(await shop.reserve("late", {sku: 1}), 201)
    await shop.store.follow_up.start()
    assert await shop.held("early") == {"A": {"default": 3}}
    assert max(e["stock"] for e in await shop.events() if e.get("sku") == sku) == 1


async def test_what_no_backorder_could_use_is_on_sale_once_they_have_been_offered_it(shop):
    await shop.location("empty", 1)
    await shop.location("shop", 2, explicit_only=True)
    await shop.restock_at("shop", {"A": 12})
    await backorder(shop, {"early": {"A": 3}}, locations=["empty"])
    assert (await shop.restock({"A": 4}))["items"][0]["available"] == 4
    assert [event["stock"] for event in await shop.events() if "sku" in event][-1] == 4
