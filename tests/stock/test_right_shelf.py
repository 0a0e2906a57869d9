"""Goods leave from, and come back to, the shelf that they really do. Doubt is refused."""

import pytest

from tests.support.shop import lines, ok, refusal


async def on_hand(shop, sku="A"):
    return {each["location"]: each["on_hand"] for each in (await shop.stock(sku))["locations"]}


async def ship(shop, quantities, **options):
    ok(await shop.reserve("o", quantities, confirm=True))
    ok(await shop.act("o", "fulfilments", id="f", **options))


async def take_back(shop, quantities, id="r", **options):
    return await shop.act("o", "returns", id=id, lines=lines(quantities), **options)


def faulty_field(answer):
    assert refusal(answer) == (400, "invalid_request")
    return answer.json()["field"]


@pytest.fixture
async def two_warehouses(shop):
    await shop.location("north", 1)
    await shop.location("south", 2)
    await shop.restock_at("north", {"A": 5})
    await shop.restock_at("south", {"A": 4})


@pytest.fixture
async def lamps(shop):
    await shop.restock({"BASE": 5, "SHADE": 5})
    await shop.kit("LAMP", {"BASE": 1, "SHADE": 1})


async def test_a_return_goes_back_to_where_it_shipped_from(shop, two_warehouses):
    await ship(shop, {"A": 2})
    ok(await take_back(shop, {"A": 2}), 201)
    assert await on_hand(shop) == {"north": 5, "south": 4}


async def test_a_return_follows_the_parcel_and_not_the_allocation(shop, two_warehouses):
    await ship(shop, {"A": 2}, location="south")
    ok(await take_back(shop, {"A": 1}), 201)
    assert await on_hand(shop) == {"north": 5, "south": 3}


async def test_a_whole_return_of_two_parcels_goes_back_to_both(shop, two_warehouses):
    await ship(shop, {"A": 7})
    ok(await take_back(shop, {"A": 7}), 201)
    assert await on_hand(shop) == {"north": 5, "south": 4}


async def test_a_return_whose_shelf_is_in_doubt_must_name_one(shop, two_warehouses):
    await ship(shop, {"A": 7})
    assert faulty_field(await take_back(shop, {"A": 1})) == "location"
    ok(await take_back(shop, {"A": 1}, location="south"), 201)
    ok(await take_back(shop, {"A": 1}, id="broken", restock=False), 201)
    assert await on_hand(shop) == {"north": 0, "south": 3}


async def test_one_part_of_a_kit_comes_back(shop, lamps):
    await ship(shop, {"LAMP": 1})
    [line] = ok(await take_back(shop, {"SHADE": 1}), 201)["lines"]
    assert (line["returned"], line["returned_parts"]) == (0, lines({"SHADE": 1}))
    assert [await shop.counts(sku) for sku in ("BASE", "SHADE")] == [(4, 0, 4), (5, 0, 5)]


async def test_a_part_comes_back_only_once(shop, lamps):
    await ship(shop, {"LAMP": 1})
    ok(await take_back(shop, {"SHADE": 1}))
    for again in ("SHADE", "LAMP"):
        assert refusal(await take_back(shop, {again: 1}, id="again")) == (409, "exceeds_fulfilled")
    [line] = ok(await take_back(shop, {"BASE": 1}, id="rest"))["lines"]
    assert (line["returned"], "returned_parts" in line) == (1, False)


async def test_a_loose_line_comes_back_before_a_kits_part(shop, lamps):
    await ship(shop, {"LAMP": 1, "SHADE": 1})
    kit, loose = ok(await take_back(shop, {"SHADE": 1}))["lines"]
    assert ("returned_parts" in kit, loose["returned"]) == (False, 1)
    ok(await take_back(shop, {"LAMP": 1}, id="lamp"), 201)
    assert await shop.counts("SHADE") == (5, 0, 5)


async def test_a_returned_part_may_be_bought_again(shop, lamps):
    ok(await shop.policy("SHADE", max_per_customer=1))
    ok(await shop.reserve("o", {"LAMP": 1}, confirm=True, customer_id="ann"))
    ok(await shop.act("o", "fulfilments", id="f"))
    assert refusal(await shop.reserve("p", {"SHADE": 1}, customer_id="ann"))[1] == "purchase_limit"
    ok(await take_back(shop, {"SHADE": 1}, restock=False))
    ok(await shop.reserve("p", {"SHADE": 1}, customer_id="ann"), 201)


async def test_one_warehouse_does_not_ship_for_both(shop, two_warehouses):
    ok(await shop.reserve("o", {"A": 7}, confirm=True))
    assert faulty_field(await shop.act("o", "fulfilments", id="f", location="south")) == "lines"
    assert await on_hand(shop) == {"north": 5, "south": 4}
    ok(await shop.act("o", "fulfilments", id="f", location="south", lines=lines({"A": 2})), 201)
    ok(await shop.act("o", "fulfilments", id="g", location="north"), 201)
    assert await on_hand(shop) == {"north": 0, "south": 2}


async def test_nor_does_it_ship_a_line_that_is_wholly_anothers(shop, two_warehouses):
    await shop.restock({"B": 1})
    ok(await shop.reserve("o", {"A": 1, "B": 1}, confirm=True))
    assert faulty_field(await shop.act("o", "fulfilments", id="f", location="north")) == "lines"


async def test_a_whole_return_may_come_as_kits_and_parts(shop, lamps):
    await shop.location("north", 1)
    await shop.restock_at("north", {"BASE": 1, "SHADE": 1})
    await ship(shop, {"LAMP": 6})
    ok(await take_back(shop, {"LAMP": 5, "BASE": 1, "SHADE": 1}), 201)
    assert await on_hand(shop, "SHADE") == {"default": 5, "north": 1}
