"""Messages that arrive after what they tell of has been overtaken."""

import pytest

from tests.support.shop import lines, ok, refusal


async def on_hand(shop, sku="A"):
    return {each["location"]: each["on_hand"] for each in (await shop.stock(sku))["locations"]}


async def count(shop, units, **line):
    ok(await shop.count("A", units, expected_on_hand=None, **line), 201)


async def test_a_late_receipt_is_not_counted_twice(shop, clock):
    await shop.restock({"A": 4})
    arrived = await clock.now(-60)
    await count(shop, 10)
    await shop.restock({"A": 6}, happened_at=arrived)
    assert await shop.counts("A") == (10, 0, 10)
    last = (await shop.movements())[-1]
    assert (last["kind"], last["on_hand_delta"], last["already_counted"]) == ("restock", 0, 6)


async def test_a_count_that_agrees_has_seen_the_goods_too(shop, clock):
    await shop.restock({"A": 4})
    await count(shop, 4)
    assert (await shop.movements())[-1]["kind"] == "count"
    broken = [{"sku": "A", "delta": -9}]
    ok(await shop.post("/v1/adjustments", id="a", lines=broken, happened_at=await clock.now(-60)))
    assert await shop.counts("A") == (4, 0, 4)


@pytest.mark.parametrize(("seconds", "units"), [(-1, 10), (0, 16), (1, 16)])
async def test_a_receipt_from_the_counts_time_on_is_added(shop, seconds, units):
    ok(await shop.count("A", 10, as_of="2020-01-01T10:00:01Z"))
    await shop.restock({"A": 6}, happened_at=f"2020-01-01T10:00:0{1 + seconds}Z")
    assert await on_hand(shop) == {"default": units}


@pytest.mark.parametrize(
    ("counted", "units", "after"),
    [("default", 0, {"default": 0, "north": 5}), ("north", 5, {"default": 0, "north": 5})],
)
async def test_each_end_of_a_late_transfer_is_judged_alone(shop, clock, counted, units, after):
    await shop.location("north", 1)
    await shop.restock({"A": 5})
    await count(shop, units, location=counted)
    van = {"from": "default", "to": "north", "happened_at": await clock.now(-60)}
    ok(await shop.post("/v1/transfers", id="t", lines=lines({"A": 5}), **van), 201)
    assert await on_hand(shop) == after


async def test_a_late_return_is_not_counted_twice(shop, clock):
    await shop.restock({"A": 5})
    ok(await shop.reserve("o", {"A": 2}, confirm=True))
    ok(await shop.act("o", "fulfilments", id="f"))
    await count(shop, 5)
    back = {"lines": lines({"A": 2}), "happened_at": await clock.now(-60)}
    assert ok(await shop.act("o", "returns", id="r", **back))["lines"][0]["returned"] == 2
    assert await shop.counts("A") == (5, 0, 5)


@pytest.fixture
async def short_by_three(shop, clock):
    """A count found 2, and 5 have gone since, so a delivery has yet to be booked."""
    await shop.restock({"A": 5}, happened_at=await clock.now(-600))
    ok(await shop.adjust("A", -5))
    ok(await shop.count("A", 2, as_of=await clock.now(-300)))
    assert await on_hand(shop) == {"default": 0}


async def test_late_news_first_makes_up_a_shortfall(shop, clock, short_by_three):
    await shop.restock({"A": 2}, happened_at=await clock.now(-200))
    assert await on_hand(shop) == {"default": 0}
    await shop.restock({"A": 4}, happened_at=await clock.now(-200))
    assert await on_hand(shop) == {"default": 3}


async def test_goods_that_arrive_now_make_up_no_shortfall(shop, short_by_three):
    await shop.restock({"A": 4})
    assert await on_hand(shop) == {"default": 4}


async def test_a_new_count_ends_a_shortfall(shop, clock, short_by_three):
    await count(shop, 1)
    await shop.restock({"A": 4}, happened_at=await clock.now())
    assert await on_hand(shop) == {"default": 5}


async def test_news_from_the_future_is_refused(shop, clock):
    delivery = {"id": "r", "lines": lines({"A": 1}), "happened_at": await clock.now(60)}
    answer = await shop.post("/v1/restocks", **delivery)
    assert (answer.status_code, answer.json()["field"]) == (400, "happened_at")


async def test_a_good_card_after_a_declined_one_gets_the_goods(shop):
    await shop.restock({"A": 2})
    ok(await shop.reserve("o", {"A": 2}))
    assert ok(await shop.act("o", "expire"), 200)["state"] == "expired"
    assert await shop.counts("A") == (2, 0, 2)
    assert ok(await shop.act("o", "confirm"))["state"] == "confirmed"
    assert await shop.counts("A") == (2, 2, 0)


async def test_a_declined_card_that_is_reported_late_undoes_no_sale(shop):
    await shop.restock({"A": 2})
    paid = ok(await shop.reserve("o", {"A": 2}, confirm=True))
    assert ok(await shop.act("o", "expire"), 200) == paid
    assert await shop.counts("A") == (2, 2, 0)


@pytest.fixture
async def cancelled(shop):
    """A paid order for 2 of north's 5."""
    await shop.location("north", 1)
    await shop.restock_at("north", {"A": 5})
    ok(await shop.reserve("o", {"A": 2}, confirm=True))
    ok(await shop.act("o", "release", if_state="confirmed"))


async def test_a_parcel_that_beat_the_cancellation_leaves_the_shelf(shop, clock, cancelled):
    notice = {"id": "f", "shipped_at": await clock.now(-60)}
    order = ok(await shop.act("o", "fulfilments", **notice), 201)
    assert (order["state"], order["lines"][0]["fulfilled"]) == ("released", 2)
    ok(await shop.act("o", "fulfilments", **notice), 200)
    assert await shop.counts("A") == (3, 0, 3)
    ok(await shop.act("o", "returns", id="r", lines=lines({"A": 2})), 201)
    assert await on_hand(shop) == {"north": 5}


async def test_no_more_can_have_shipped_than_was_released(shop, clock, cancelled):
    when = await clock.now(-60)
    ok(await shop.act("o", "fulfilments", id="f", lines=lines({"A": 1}), shipped_at=when))
    answer = await shop.act("o", "fulfilments", id="g", lines=lines({"A": 2}), shipped_at=when)
    assert refusal(answer) == (409, "exceeds_reserved")
    assert await on_hand(shop) == {"north": 4}


async def test_a_parcel_whose_goods_were_sold_again_leaves_the_shelf_short(shop, clock, cancelled):
    ok(await shop.reserve("next", {"A": 5}))
    ok(await shop.act("o", "fulfilments", id="f", shipped_at=await clock.now(-60)), 201)
    assert await shop.counts("A") == (3, 5, -2)
    assert ("stock.short", "A", -2) in await shop.alerts()


async def test_a_cancelled_order_ships_only_as_a_fact_and_only_if_paid(shop, clock, cancelled):
    assert refusal(await shop.act("o", "fulfilments", id="f")) == (409, "not_confirmed")
    ok(await shop.reserve("unpaid", {"A": 1}))
    ok(await shop.act("unpaid", "release"))
    answer = await shop.act("unpaid", "fulfilments", id="f", shipped_at=await clock.now(-60))
    assert refusal(answer) == (409, "not_confirmed")
