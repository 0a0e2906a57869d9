"""Goods that moved before the books changed are never booked by a guess."""

from tests.support.shop import lines, ok, refusal


def field_of(response):
    assert refusal(response) == (400, "invalid_request")
    return response.json()["field"]


async def test_a_parcel_from_before_a_reduction_must_name_its_lines(shop, clock):
    await shop.restock({"A": 5})
    ok(await shop.reserve("o", {"A": 3}, confirm=True))
    left = await clock.now(-1)
    ok(await shop.amend("o", {"A": 1}, if_state="confirmed"))
    assert field_of(await shop.act("o", "fulfilments", id="1", shipped_at=left)) == "lines"
    ok(await shop.act("o", "fulfilments", id="1", shipped_at=left, lines=lines({"A": 1})), 201)
    rest = [{"sku": "A", "delta": -2}]
    ok(await shop.post("/v1/adjustments", id="rest", lines=rest, happened_at=left))
    assert await shop.counts("A") == (2, 0, 2)


async def test_a_parcel_from_before_a_move_must_name_its_location(shop, clock):
    await shop.location("north", 1)
    await shop.restock({"A": 2})
    await shop.restock_at("north", {"A": 5})
    ok(await shop.reserve("o", {"A": 2}, confirm=True))
    notice = {"id": "1", "shipped_at": await clock.now(-1), "lines": lines({"A": 2})}
    ok(await shop.amend("o", {"A": 3}, if_state="confirmed"))
    assert field_of(await shop.act("o", "fulfilments", **notice)) == "location"
    ok(await shop.act("o", "fulfilments", **notice, location="default"), 201)
    assert [level["on_hand"] for level in (await shop.stock("A"))["locations"]] == [0, 5]


async def test_a_parcel_from_after_an_amendment_needs_neither(shop, clock):
    await shop.restock({"A": 5})
    ok(await shop.reserve("o", {"A": 3}, confirm=True))
    ok(await shop.amend("o", {"A": 1}, if_state="confirmed"))
    ok(await shop.act("o", "fulfilments", id="1", shipped_at=await clock.now()), 201)


async def test_a_van_that_left_before_an_order_leaves_it_short(shop, clock):
    await shop.location("shop", 1, explicit_only=True)
    await shop.restock({"A": 5})
    van = {"from": "default", "to": "shop", "lines": lines({"A": 3})}
    left = await clock.now()
    ok(await shop.reserve("o", {"A": 4}))
    assert refusal(await shop.post("/v1/transfers", id="1", **van)) == (409, "insufficient_stock")
    ok(await shop.post("/v1/transfers", id="1", **van, happened_at=left), 201)
    assert (await shop.alerts())[-1] == ("stock.short", "A", -2)


async def test_a_return_that_is_not_restocked_needs_no_location(shop):
    await shop.location("north", 1)
    await shop.restock({"A": 3})
    await shop.restock_at("north", {"A": 2})
    ok(await shop.reserve("o", {"A": 5}, confirm=True))
    ok(await shop.act("o", "fulfilments", id="1"))
    ok(await shop.act("o", "returns", id="1", lines=lines({"A": 1}), restock=False), 201)
