import pytest

from tests.support.shop import lines, ok, refusal


@pytest.fixture(autouse=True)
async def three_locations(shop):
    await shop.location("far", 2)
    await shop.location("near", 1, name="High Street")
    await shop.restock({"A": 2, "B": 1})
    await shop.restock_at("near", {"A": 3})
    await shop.restock_at("far", {"A": 4, "B": 4})


async def test_locations_are_listed_best_first(shop):
    first = ok(await shop.http.get("/v1/locations?limit=2"))
    rest = ok(await shop.http.get(f"/v1/locations?after={first['next']}"))
    assert [each["code"] for each in first["items"] + rest["items"]] == ["default", "near", "far"]
    assert (first["items"][1]["name"], rest["next"]) == ("High Street", None)


@pytest.mark.parametrize(
    ("cart", "options", "held"),
    [
        ({"A": 2}, {}, {"A": {"default": 2}}),
        ({"A": 3}, {}, {"A": {"near": 3}}),
        ({"A": 3, "B": 1}, {}, {"A": {"far": 3}, "B": {"far": 1}}),
        ({"A": 6, "B": 1}, {}, {"A": {"default": 2, "near": 3, "far": 1}, "B": {"default": 1}}),
        ({"A": 5}, {"locations": ["far", "far", "near"]}, {"A": {"far": 4, "near": 1}}),
        ({"A": 4}, {"split": False}, {"A": {"far": 4}}),
    ],
)
async def test_one_location_wins_or_else_lines_split_in_order(shop, cart, options, held):
    ok(await shop.reserve("o", cart, **options))
    assert await shop.held("o") == held


async def test_an_order_is_refused_what_its_locations_cannot_give(shop):
    answer = await shop.reserve("o", {"A": 5}, split=False)
    assert answer.json()["shortages"] == [{"sku": "A", "requested": 5, "available": 4}]
    answer = await shop.reserve("o", {"B": 1}, locations=["near"])
    assert answer.json()["shortages"] == [{"sku": "B", "requested": 1, "available": 0}]
    assert refusal(await shop.reserve("o", {"A": 1}, locations=["moon"]))[1] == "unknown_location"
    answer = await shop.post("/v1/availability", skus=["A"], locations=["moon"])
    assert refusal(answer) == (409, "unknown_location")


async def test_unsellable_stock_counts_only_on_hand(shop):
    await shop.location("far", 2, sellable=False)
    assert await shop.counts("A") == (9, 0, 5)
    answer = await shop.reserve("o", {"A": 1}, locations=["far"])
    assert refusal(answer) == (409, "insufficient_stock")


async def test_closing_a_location_raises_the_alerts_that_it_causes(shop):
    await shop.policy("B", low_stock_threshold=3)
    before = len(await shop.alerts())
    await shop.location("far", 2, sellable=False)
    await shop.location("far", 2, sellable=True)
    assert (await shop.alerts())[before:] == [("stock.low", "B", 1), ("stock.recovered", "B", 5)]


async def test_an_explicit_only_location_serves_only_orders_that_name_it(shop):
    await shop.location("far", 2, explicit_only=True)
    assert (await shop.offer("B"), await shop.offer("B", locations=["far"])) == (1, 4)
    assert refusal(await shop.reserve("o", {"B": 2})) == (409, "insufficient_stock")
    ok(await shop.reserve("o", {"B": 2}, locations=["far"]))


async def test_a_late_payment_keeps_to_the_orders_locations(shop, clock):
    await shop.reserve("o", {"A": 1}, locations=["near"])
    await clock.expire()
    ok(await shop.act("o", "confirm"))
    assert await shop.held("o") == {"A": {"near": 1}}


async def test_only_unreserved_units_transfer(shop):
    await shop.reserve("o", {"A": 2}, locations=["near"])
    assert refusal(await shop.transfer("near", "far", {"A": 2})) == (409, "insufficient_stock")
    [stock] = ok(await shop.transfer("near", "far", {"A": 1}), 201)["items"]
    assert [level["on_hand"] for level in stock["locations"]] == [2, 5, 2]
    assert (await shop.transfer("far", "far", {"A": 1})).json()["field"] == "to"
    assert refusal(await shop.transfer("far", "moon", {"A": 1})) == (409, "unknown_location")
    assert refusal(await shop.transfer("far", "near", {"X": 1})) == (409, "unknown_sku")


async def test_shipping_from_elsewhere_debits_there_and_frees_the_allocation(shop):
    await shop.reserve("o", {"A": 5}, confirm=True, locations=["default", "near"])
    answer = await shop.act("o", "fulfilments", id="1", location="far")
    assert refusal(answer) == (409, "insufficient_on_hand")
    ok(await shop.act("o", "fulfilments", id="1", location="near", lines=lines({"A": 3})))
    assert await shop.held("o") == {"A": {"default": 2}}
    ok(await shop.act("o", "fulfilments", id="2", location="far"))
    levels = {
        each["location"]: (each["on_hand"], each["reserved"])
        for each in (await shop.stock("A"))["locations"]
    }
    assert levels == {"default": (2, 0), "near": (0, 0), "far": (2, 0)}


async def test_an_order_moves_whole_or_not_at_all(shop):
    await shop.reserve("o", {"A": 2, "B": 1})
    answer = await shop.amend("o", {"A": 2, "B": 1}, locations=["near"])
    assert refusal(answer) == (409, "insufficient_stock")
    assert await shop.held("o") == {"A": {"default": 2}, "B": {"default": 1}}
    ok(await shop.amend("o", {"A": 2, "B": 1}, locations=["far"]))
    assert await shop.held("o") == {"A": {"far": 2}, "B": {"far": 1}}


async def test_a_kit_comes_whole_from_one_location(shop):
    await shop.kit("K", {"A": 3, "B": 1})
    assert await shop.offer("K") == 1
    answer = await shop.reserve("o", {"K": 2})
    assert answer.json()["shortages"] == [{"sku": "K", "requested": 2, "available": 1}]
    ok(await shop.reserve("o", {"A": 6, "K": 1}))
    assert await shop.held("o") == {"A": {"default": 2, "near": 3, "far": 1}, "K": {"far": 1}}
