import pytest

from tests.support.shop import lines, ok, refusal


@pytest.fixture(autouse=True)
async def two_in_stock_and_five_to_come(shop):
    await shop.restock({"A": 2})
    await shop.policy("A", backorder_limit=5)


async def test_available_may_fall_to_minus_the_limit(shop):
    ok(await shop.reserve("o", {"A": 6}))
    assert await shop.held("o") == {"A": {"default": 2, None: 4}}
    assert (await shop.counts("A"), await shop.offer("A")) == ((2, 6, -4), 0)
    answer = await shop.reserve("p", {"A": 2})
    assert answer.json()["shortages"] == [{"sku": "A", "requested": 2, "available": 1}]


async def test_backordered_units_cannot_ship_until_covered(shop):
    await shop.reserve("o", {"A": 3}, confirm=True)
    assert refusal(await shop.act("o", "fulfilments", id="1")) == (409, "insufficient_on_hand")
    ok(await shop.act("o", "fulfilments", id="1", lines=lines({"A": 2})))
    [stock] = (await shop.restock({"A": 1}))["items"]
    assert (stock["backordered"], stock["locations"][0]["reserved"]) == (0, 1)
    assert ok(await shop.act("o", "fulfilments", id="2"))["state"] == "fulfilled"


async def test_arriving_stock_covers_the_oldest_first_and_growth_joins_the_back(shop):
    await shop.reserve("sold", {"A": 2})
    await shop.reserve("first", {"A": 1})
    await shop.reserve("second", {"A": 2})
    await shop.amend("first", {"A": 3})
    await shop.restock({"A": 2})
    assert await shop.held("first") == {"A": {"default": 1, None: 2}}
    assert await shop.held("second") == {"A": {"default": 1, None: 1}}


@pytest.mark.parametrize("way", ["release", "amend", "return", "adjust", "count", "safety"])
async def test_stock_covers_however_it_arrives(shop, way):
    await shop.policy("A", safety_stock=1)
    await shop.restock({"A": 2})
    await shop.reserve("sold", {"A": 3}, confirm=True)
    await shop.act("sold", "fulfilments", id="1", lines=lines({"A": 1}))
    await shop.reserve("o", {"A": 1})
    assert await shop.held("o") == {"A": {None: 1}}
    ways = {
        "release": lambda: shop.act("sold", "release", if_state="confirmed"),
        "amend": lambda: shop.amend("sold", {"A": 2}, if_state="confirmed"),
        "return": lambda: shop.act("sold", "returns", id="1", lines=lines({"A": 1})),
        "adjust": lambda: shop.adjust("A", 1),
        "count": lambda: shop.count("A", 4, expected_on_hand=3),
        "safety": lambda: shop.policy("A", safety_stock=0),
    }
    ok(await ways[way]())
    assert await shop.held("o") == {"A": {"default": 1}}


async def test_an_expired_holds_units_cover_in_the_background(shop, clock):
    await shop.reserve("cart", {"A": 2}, ttl_seconds=5)
    await shop.reserve("o", {"A": 1}, confirm=True)
    await clock.expire(6)
    assert await shop.held("o") == {"A": {"default": 1}}


async def test_a_reduction_gives_up_backordered_units_first(shop):
    await shop.reserve("o", {"A": 5})
    await shop.amend("o", {"A": 3})
    assert await shop.held("o") == {"A": {"default": 2, None: 1}}
    await shop.act("o", "release")
    assert await shop.counts("A") == (2, 0, 2)


async def test_an_order_waits_for_its_own_locations_and_keeps_its_claim(shop):
    await shop.location("shop", 1)
    await shop.location("inbound", 2, sellable=False)
    await shop.reserve("collect", {"A": 2}, locations=["shop"])
    await shop.reserve("post", {"A": 1})
    await shop.restock_at("inbound", {"A": 1})
    assert await shop.held("post") == {"A": {None: 1}}
    await shop.location("inbound", 2, sellable=True)
    assert await shop.held("post") == {"A": {"default": 1}}
    await shop.transfer("default", "shop", {"A": 1})
    assert await shop.held("collect") == {"A": {"shop": 1, None: 1}}


async def test_stock_that_an_order_cannot_use_does_not_raise_the_limit(shop):
    await shop.location("shop", 1, explicit_only=True)
    await shop.restock_at("shop", {"A": 100})
    assert refusal(await shop.reserve("o", {"A": 8})) == (409, "insufficient_stock")


async def test_an_unsplit_order_is_covered_where_it_is(shop):
    await shop.location("shop", 1)
    await shop.reserve("o", {"A": 4}, split=False)
    await shop.restock_at("shop", {"A": 1})
    await shop.restock({"A": 1})
    assert await shop.held("o") == {"A": {"default": 3, None: 1}}


async def test_a_kit_waits_whole_and_does_not_pass_an_older_order(shop):
    await shop.policy("B", backorder_limit=5)
    await shop.kit("K", {"A": 3, "B": 1})
    await shop.reserve("loose", {"B": 1})
    await shop.reserve("kit", {"K": 1})
    await shop.restock({"A": 1, "B": 1})
    assert await shop.held("loose") == {"B": {"default": 1}}
    assert await shop.held("kit") == {"K": {None: 1}}
    await shop.restock({"B": 1})
    assert await shop.held("kit") == {"K": {"default": 1}}


async def test_a_kit_does_not_take_the_part_that_an_older_kit_has_a_claim_on(shop):
    for part in "BCD":
        await shop.policy(part, backorder_limit=5)
    await shop.kit("OLD", {"B": 1, "C": 1})
    await shop.kit("NEW", {"B": 1, "D": 1})
    await shop.reserve("older", {"OLD": 1})
    await shop.reserve("newer", {"NEW": 1})
    for part in "BDC":
        await shop.restock({part: 1})
    assert await shop.held("older") == {"OLD": {"default": 1}}
    assert await shop.held("newer") == {"NEW": {None: 1}}


async def test_a_newer_order_does_not_take_the_only_shelf_that_has_a_whole_kit(shop):
    await shop.location("shop", 1)
    for part in "BC":
        await shop.policy(part, backorder_limit=5)
    await shop.kit("K", {"B": 1, "C": 1})
    await shop.reserve("kit", {"K": 1})
    await shop.reserve("loose", {"B": 1, "C": 1})
    arriving = lines({"B": 1, "C": 1})
    await shop.restock({}, lines=arriving + [{**line, "location": "shop"} for line in arriving[:1]])
    assert await shop.held("kit") == {"K": {"default": 1}}
    assert await shop.held("loose") == {"B": {"shop": 1}, "C": {None: 1}}


async def test_the_oldest_backorder_is_covered_when_it_moves_to_where_the_stock_is(shop):
    await shop.location("shop", 1)
    await shop.reserve("first", {"A": 2}, locations=["shop"])
    await shop.reserve("second", {"A": 2}, locations=["shop"])
    ok(await shop.amend("first", {"A": 2}, locations=["default"]))
    assert await shop.held("first") == {"A": {"default": 2}}


@pytest.mark.parametrize("way", ["ship", "cancel"])
async def test_an_unsplit_order_that_holds_nothing_any_more_is_covered_anywhere(shop, way):
    await shop.location("shop", 1)
    await shop.policy("B", backorder_limit=1)
    await shop.restock_at("shop", {"B": 1})
    await shop.reserve("o", {"A": 2, "B": 1}, split=False, confirm=True)
    await shop.store.follow_up.start()
    assert (await shop.held("o"))["B"] == {None: 1}
    if way == "ship":
        ok(await shop.act("o", "fulfilments", id="1", lines=lines({"A": 2})))
    else:
        ok(await shop.amend("o", {"B": 1}, if_state="confirmed"))
    assert (await shop.held("o"))["B"] == {"shop": 1}


async def test_a_part_that_only_waits_for_its_kit_does_not_use_up_the_limit(shop):
    await shop.policy("B", backorder_limit=5)
    await shop.kit("K", {"A": 1, "B": 1})
    await shop.reserve("kit", {"K": 2})
    ok(await shop.reserve("o", {"A": 5}))
    assert await shop.counts("A") == (2, 7, -5)


async def test_a_kit_with_a_backordered_limited_part_is_amended_across_two_locations(shop):
    await shop.location("shop", 1)
    await shop.policy("A", max_per_customer=8)
    await shop.restock({"B": 9})
    await shop.restock_at("shop", {"A": 2, "B": 1})
    await shop.kit("K", {"A": 2, "B": 1})
    await shop.reserve("o", {"K": 1}, customer_id="c")
    ok(await shop.amend("o", {"K": 4}))
    assert await shop.held("o") == {"K": {"default": 1, "shop": 1, None: 2}}
    assert (await shop.counts("A"), await shop.counts("B")) == ((4, 8, -4), (10, 4, 6))
    assert refusal(await shop.amend("o", {"K": 4, "A": 1})) == (409, "purchase_limit")
    await shop.restock({"A": 3})
    assert await shop.held("o") == {"K": {"default": 2, "shop": 1, None: 1}}


async def test_a_long_queue_is_covered_in_order_past_orders_that_must_wait(shop):
    await shop.location("shop", 1)
    await shop.policy("A", backorder_limit=1000)
    orders = [
        {
            "order_id": f"o{n}",
            "lines": lines({"A": 1}),
            "locations": ["shop" if n < 150 else "default"],
        }
        for n in range(500)
    ]
    await shop.post("/v1/batch/reservations", reservations=orders)
    await shop.restock({"A": 398})
    await shop.store.follow_up.start()
    listed = ok(await shop.http.get("/v1/reservations?location=default&limit=1000"))["items"]
    assert [order["order_id"] for order in listed] == [f"o{n}" for n in range(150, 400)]
