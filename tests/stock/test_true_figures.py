"""One meaning of `available`: in stock, availability, lists, alerts and events."""

import asyncio

import pytest

from inventory.workers.follow_ups import resume_follow_ups
from tests.support.shop import ok, refusal


async def heard(shop, sku):
    """Gives a function for the SKU's alerts since the last call, as (type, figure)."""

    async def alerts():
        await asyncio.gather(*await resume_follow_ups(shop.service))
        fresh = (await shop.alerts())[len(known) :]
        known.extend(fresh)
        return [(kind.removeprefix("stock."), figure) for kind, of, figure in fresh if of == sku]

    known = []
    await alerts()
    return alerts


async def listed(shop, **query):
    return [each["sku"] for each in ok(await shop.http.get("/v1/stock", params=query))["items"]]


async def figure(shop, sku):
    """What the SKU, the list, availability and the last `stock.changed` agree on."""
    await asyncio.gather(*await resume_follow_ups(shop.service))
    shown = (await shop.stock(sku))["available"]
    everything = ok(await shop.http.get("/v1/stock"))["items"]
    changes = [e for e in await shop.events() if e["type"] == "stock.changed" and e["sku"] == sku]
    assert [each["available"] for each in everything if each["sku"] == sku] == [shown]
    assert changes[-1]["stock"] == shown
    assert await shop.offer(sku) == (shown and max(0, shown))
    return shown


async def by_level(shop, sku):
    return {each["location"]: each["available"] for each in (await shop.stock(sku))["locations"]}


@pytest.fixture
async def with_a_shop(shop):
    """2 for the web, and 12 on a shop's shelf."""
    await shop.location("leeds", 1, explicit_only=True)
    await shop.restock({"A": 2})
    await shop.restock_at("leeds", {"A": 12})


@pytest.fixture
async def with_a_kit(shop):
    """Parts for two lamps."""
    await shop.restock({"BASE": 5, "SHADE": 2})
    await shop.kit("LAMP", {"BASE": 1, "SHADE": 1})


async def test_a_shops_shelf_hides_no_sell_out(shop, with_a_shop):
    alerts = await heard(shop, "A")
    ok(await shop.reserve("o", {"A": 2}))
    assert await alerts() == [("out", 0)]
    assert await figure(shop, "A") == 0
    assert await listed(shop, out=True) == ["A"]
    assert await by_level(shop, "A") == {"default": 0, "leeds": 12}


async def test_a_shops_shelf_hides_no_backorder(shop, with_a_shop):
    ok(await shop.policy("A", backorder_limit=5))
    ok(await shop.reserve("o", {"A": 5}))
    assert await figure(shop, "A") == -3


async def test_a_delivery_to_a_shop_is_no_news_for_the_web(shop, with_a_shop):
    ok(await shop.reserve("o", {"A": 2}))
    alerts = await heard(shop, "A")
    await shop.restock_at("leeds", {"A": 30})
    assert await alerts() == []
    ok(await shop.transfer("leeds", "default", {"A": 1}))
    assert await alerts() == [("back_in", 1)]


@pytest.mark.parametrize(("safety_stock", "web", "leeds"), [(3, 2, 11), (13, 1, 1), (20, 0, 0)])
async def test_safety_stock_is_kept_over_shops_too(shop, with_a_shop, safety_stock, web, leeds):
    ok(await shop.policy("A", safety_stock=safety_stock))
    assert await figure(shop, "A") == web
    assert await by_level(shop, "A") == {"default": web, "leeds": leeds}


async def test_a_change_of_location_changes_the_figure(shop, with_a_shop):
    alerts = await heard(shop, "A")
    await shop.location("leeds", 1, explicit_only=False)
    assert (await figure(shop, "A"), await alerts()) == (14, [("recovered", 14)])
    await shop.location("leeds", 1, sellable=False)
    assert (await figure(shop, "A"), await alerts()) == (2, [("low", 2)])


async def test_filters_judge_the_level_that_they_name(shop, with_a_shop):
    ok(await shop.reserve("o", {"A": 2}))
    ok(await shop.adjust("A", -1))
    for flag in ("low", "out", "short"):
        assert await listed(shop, **{flag: True}, location="default") == ["A"]
        assert await listed(shop, **{flag: True}, location="leeds") == []


async def test_back_in_stock_is_said_at_the_launch_and_not_before(shop):
    ok(await shop.policy("A", active=False))
    alerts = await heard(shop, "A")
    await shop.restock({"A": 20})
    assert (await figure(shop, "A"), await alerts()) == (0, [])
    assert await by_level(shop, "A") == {"default": 0}
    ok(await shop.policy("A", active=True))
    assert (await figure(shop, "A"), await alerts()) == (20, [("back_in", 20)])


async def test_a_launch_with_no_stock_is_not_back_in_stock(shop):
    ok(await shop.policy("A", active=False))
    alerts = await heard(shop, "A")
    ok(await shop.policy("A", active=True))
    assert await alerts() == [("low", 0)]


@pytest.mark.parametrize("units", [2, 20])
async def test_a_discontinued_sku_is_out_once_and_in_no_list_to_restock(shop, units):
    await shop.restock({"A": units, "LIVE": 1})
    alerts = await heard(shop, "A")
    ok(await shop.policy("A", active=False))
    assert (await figure(shop, "A"), await alerts()) == (0, [("out", 0)])
    for place in ({}, {"location": "default"}):
        assert await listed(shop, low=True, **place) == ["LIVE"]
        assert await listed(shop, out=True, **place) == []
        assert await listed(shop, active=False, **place) == ["A"]
        assert await listed(shop, active=True, **place) == ["LIVE"]


async def test_an_untracked_sku_has_no_limit_only_while_it_is_for_sale(shop):
    ok(await shop.policy("POSTAGE", tracked=False))
    assert await figure(shop, "POSTAGE") is None
    ok(await shop.policy("POSTAGE", active=False))
    assert await figure(shop, "POSTAGE") == 0


async def test_a_kit_is_heard_to_sell_out_and_come_back(shop, with_a_kit):
    alerts = await heard(shop, "LAMP")
    ok(await shop.reserve("o", {"SHADE": 2}))
    assert (await figure(shop, "LAMP"), await alerts()) == (0, [("out", 0)])
    assert "LAMP" in await listed(shop, out=True)
    await shop.restock({"SHADE": 9})
    assert (await figure(shop, "LAMP"), await alerts()) == (5, [("back_in", 5)])


async def test_a_part_of_many_kits_is_heard_in_each(shop):
    await shop.restock({"BOX": 1})
    kits = [f"GIFT-{number:02}" for number in range(14)]
    for sku in kits:
        await shop.kit(sku, {"BOX": 1})
    ok(await shop.reserve("o", {"BOX": 1}))
    assert [await figure(shop, sku) for sku in (kits[0], kits[-1])] == [0, 0]
    out = [sku for kind, sku, _ in await shop.alerts() if kind == "stock.out"]
    assert sorted(out) == ["BOX", *kits]


async def test_a_kit_follows_its_new_recipe_and_not_its_old(shop, with_a_kit):
    await shop.restock({"BULB": 4})
    await shop.kit("LAMP", {"BASE": 1, "BULB": 1})
    alerts = await heard(shop, "LAMP")
    ok(await shop.reserve("o", {"SHADE": 2, "BULB": 1}))
    assert (await figure(shop, "LAMP"), await alerts()) == (3, [])


async def test_a_kit_needs_its_parts_in_one_place(shop, with_a_kit):
    await shop.location("north", 1)
    alerts = await heard(shop, "LAMP")
    ok(await shop.transfer("default", "north", {"SHADE": 2}))
    assert await figure(shop, "SHADE") == 2
    assert (await figure(shop, "LAMP"), await alerts()) == (0, [("out", 0)])


@pytest.mark.parametrize("withdrawn", ["SHADE", "LAMP"])
async def test_a_kit_shows_nothing_that_cannot_be_sold(shop, with_a_kit, withdrawn):
    alerts = await heard(shop, "LAMP")
    ok(await shop.policy(withdrawn, active=False))
    assert (await figure(shop, "LAMP"), await alerts()) == (0, [("out", 0)])
    assert refusal(await shop.reserve("o", {"LAMP": 1})) == (409, "not_for_sale")
    ok(await shop.policy(withdrawn, active=True))
    assert (await figure(shop, "LAMP"), await alerts()) == (2, [("back_in", 2)])


async def test_a_kit_follows_a_part_that_is_not_counted(shop, with_a_kit):
    ok(await shop.policy("SHADE", tracked=False))
    assert await figure(shop, "LAMP") == 5
    ok(await shop.policy("SHADE", active=False))
    assert await figure(shop, "LAMP") == 0


@pytest.mark.parametrize("sku", ["A", "PAIR"])
@pytest.mark.parametrize(("delivered", "left"), [(3, 0), (5, 2)])
async def test_a_delivery_is_back_in_stock_only_once_backorders_have_theirs(
    shop, with_a_shop, sku, delivered, left
):
    await shop.kit("PAIR", {"A": 2})
    ok(await shop.policy("A", backorder_limit=5, low_stock_threshold=3))
    ok(await shop.reserve("o", {"A": 5}))
    alerts = await heard(shop, sku)
    await shop.restock({"A": delivered})
    left //= 2 if sku == "PAIR" else 1
    assert await figure(shop, sku) == left
    assert await alerts() == ([("back_in", left)] if left else [])


async def test_stock_that_no_backorder_can_use_is_back_in_stock(shop):
    await shop.location("north", 1)
    ok(await shop.policy("A", backorder_limit=5))
    await shop.kit("PAIR", {"A": 2})
    ok(await shop.reserve("o", {"A": 1}, locations=["north"]))
    await shop.restock({"A": 3})
    assert (await shop.alerts())[-2:] == [("stock.back_in", "A", 2), ("stock.back_in", "PAIR", 1)]


async def test_a_kit_with_no_counted_part_has_no_limit_and_says_so_once(shop):
    ok(await shop.policy("EBOOK", tracked=False))
    await shop.kit("BUNDLE", {"EBOOK": 1})
    ok(await shop.policy("EBOOK", max_per_customer=5))
    assert await figure(shop, "BUNDLE") is None
    assert [event["sku"] for event in await shop.events()].count("BUNDLE") == 1
