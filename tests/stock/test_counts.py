import pytest

from inventory.contract import requests
from inventory.writes import commands
from tests.support.shop import ok, refusal
from tests.support.steps import decide_only, reserve_command


@pytest.fixture(autouse=True)
async def four_of_ten_are_sold(shop, clock):
    await shop.restock({"A": 10})
    await shop.reserve("o", {"A": 4}, confirm=True)
    await clock.advance(60)


async def test_an_adjustment_may_leave_less_than_is_reserved_but_not_less_than_nothing(shop):
    assert refusal(await shop.adjust("A", -11)) == (409, "insufficient_on_hand")
    assert refusal(await shop.adjust("X", 1)) == (409, "unknown_sku")
    assert (await shop.adjust("A", 0)).json()["field"] == "lines[0].delta"
    ok(await shop.adjust("A", -7), 201)
    await shop.adjust("A", -1)
    assert await shop.counts("A") == (2, 4, -2)
    assert (await shop.alerts())[1:] == [("stock.out", "A", -1), ("stock.short", "A", -1)]
    assert refusal(await shop.act("o", "fulfilments", id="1")) == (409, "insufficient_on_hand")


async def test_a_count_is_compare_and_set_unless_null_overrides(shop):
    assert (await shop.count("A", 7)).json()["field"] == "lines[0].expected_on_hand"
    assert ok(await shop.count("A", 7, expected_on_hand=10), 201)["skipped"] == []
    ok(await shop.count("A", 0, expected_on_hand=None))
    ok(await shop.count("NEW", 0, expected_on_hand=0))
    assert (await shop.counts("A"), await shop.counts("NEW")) == ((0, 4, -4), (0, 0, 0))


async def test_a_count_is_all_or_nothing_and_names_each_level_once(shop):
    right, wrong = ({"sku": sku, "on_hand": 1, "expected_on_hand": 10} for sku in "AB")
    assert (
        refusal(await shop.post("/v1/counts", id="c", lines=[right, wrong]))[1] == "count_conflict"
    )
    assert (await shop.post("/v1/counts", id="c", lines=[right] * 2)).json()["field"] == "lines[1]"
    assert await shop.counts("A") == (10, 4, 6)


async def test_later_physical_movements_apply_on_top_of_a_count(shop, clock):
    taken_at = await clock.now(-10)
    await shop.restock({"A": 5})
    await shop.adjust("A", -1)
    await shop.act("o", "fulfilments", id="1")
    await shop.count("A", 20, as_of=taken_at)
    assert await shop.counts("A") == (20, 0, 20)
    await shop.count("A", 9, as_of=await clock.now(-5))
    assert await shop.counts("A") == (9, 0, 9)


async def test_a_shipment_reported_after_the_count_that_missed_it_is_not_deducted_twice(
    shop, clock
):
    await shop.count("A", 6, as_of=await clock.now(-10))
    ok(await shop.act("o", "fulfilments", id="1", shipped_at=await clock.now(-20)))
    assert await shop.counts("A") == (6, 0, 6)


async def test_a_shipment_reported_before_the_count_that_missed_it_is_not_deducted_twice(
    shop, clock
):
    await shop.act("o", "fulfilments", id="1", shipped_at=await clock.now(-20))
    await shop.count("A", 6, as_of=await clock.now(-10))
    assert await shop.counts("A") == (6, 0, 6)


async def test_an_older_count_is_skipped_and_its_repeat_says_so_too(shop, clock):
    await shop.count("A", 8, as_of=await clock.now(-10))
    body = {"id": "old", "as_of": await clock.now(-20), "lines": [{"sku": "A", "on_hand": 99}]}
    skipped = [{"sku": "A", "location": "default", "reason": "newer_count", "on_hand": 8}]
    for status in (201, 200):
        assert ok(await shop.post("/v1/counts", **body), status)["skipped"] == skipped
    assert await shop.counts("A") == (8, 4, 4)


async def test_a_time_needs_an_offset_and_cannot_be_in_the_future(shop, clock):
    for bad in ("2020-01-01T10:00:00", await clock.now(30), 1700000000):
        assert (await shop.count("A", 1, as_of=bad)).json()["field"] == "as_of"
        answer = await shop.act("o", "fulfilments", id="1", shipped_at=bad)
        assert answer.json()["field"] == "shipped_at"
    ok(await shop.count("A", 5, as_of=await clock.now(2)))


@pytest.mark.parametrize("shop", ["Redis kept"], indirect=True)
async def test_rules_that_read_the_ledger_see_what_it_has_yet_to_commit(shop, clock):
    taken_at = await clock.now(-1)
    await decide_only(shop, commands.fulfil("o", requests.Fulfil("1"), "test"))
    await shop.count("A", 10, as_of=taken_at)
    assert await shop.counts("A") == (6, 0, 6)

    await shop.policy("A", max_per_customer=1)
    first = reserve_command("first", {"A": 1}, customer_id="c")
    first.recall = [*first.recall, "c:c\tA"]
    assert (await decide_only(shop, first)).status == "decided"
    assert refusal(await shop.reserve("next", {"A": 1}, customer_id="c")) == (409, "purchase_limit")
