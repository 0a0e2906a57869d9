import pytest

from tests.support.shop import lines, ok, refusal


@pytest.fixture(autouse=True)
async def cart(shop):
    await shop.restock({"A": 10, "B": 10})
    return ok(await shop.reserve("o", {"A": 4}))


async def test_an_amendment_replaces_the_lines_and_keeps_the_deadline(shop, cart, clock):
    await clock.advance(100)
    amended = ok(await shop.amend("o", {"B": 3}), 200)
    assert (amended["version"], amended["expires_at"]) == (2, cart["expires_at"])
    assert (await shop.counts("A"), await shop.counts("B")) == ((10, 0, 10), (10, 3, 7))
    assert ok(await shop.amend("o", {"B": 3})) == amended
    assert ok(await shop.reserve("o", {"A": 4}), 200) == amended


async def test_an_expected_version_has_one_effect_however_late_it_is_retried(shop):
    first = ok(await shop.amend("o", {"A": 5}, expected_version=1))
    assert ok(await shop.amend("o", {"A": 5}, expected_version=1)) == first
    assert refusal(await shop.amend("o", {"A": 6}, expected_version=1)) == (409, "version_conflict")
    await shop.amend("o", {"A": 1})
    assert refusal(await shop.amend("o", {"A": 5}, expected_version=1)) == (409, "version_conflict")
    assert await shop.counts("A") == (10, 1, 9)


async def test_an_expired_cart_starts_its_ttl_again(shop, cart, clock):
    await clock.expire()
    amended = ok(await shop.amend("o", {"A": 4}))
    assert (amended["state"], amended["expires_at"] > cart["expires_at"]) == ("held", True)
    assert await shop.counts("A") == (10, 4, 6)


async def test_a_reduction_succeeds_whatever_has_happened_to_the_stock(shop):
    await shop.adjust("A", -9)
    await shop.policy("A", active=False, max_per_customer=1)
    await shop.location("default", 0, sellable=False)
    ok(await shop.amend("o", {"A": 3}))
    assert await shop.held("o") == {"A": {"default": 3}}


async def test_a_short_line_does_not_stop_another_from_growing(shop):
    await shop.adjust("A", -9)
    ok(await shop.amend("o", {"A": 4, "B": 1}))
    assert refusal(await shop.amend("o", {"A": 5, "B": 1})) == (409, "insufficient_stock")


async def test_an_old_tab_cannot_change_a_paid_order(shop):
    await shop.act("o", "confirm")
    assert refusal(await shop.amend("o", {"A": 9})) == (409, "already_confirmed")
    await shop.act("o", "lock", token="t")
    assert refusal(await shop.amend("o", {"A": 3}, if_state="confirmed")) == (423, "locked")
    ok(await shop.amend("o", {"A": 3}, if_state="confirmed", lock_token="t"))
    await shop.act("o", "release", if_state="confirmed", lock_token="t")
    assert refusal(await shop.amend("o", {"A": 1})) == (409, "reservation_released")


async def test_cancelling_the_unshipped_rest_fulfils_the_order(shop):
    await shop.act("o", "confirm")
    await shop.act("o", "fulfilments", id="1", lines=lines({"A": 2}))
    for wanted in ({"A": 1}, {"B": 1}):
        answer = await shop.amend("o", wanted, if_state="confirmed")
        assert refusal(answer) == (409, "below_fulfilled")
    assert ok(await shop.amend("o", {"A": 2}, if_state="confirmed"))["state"] == "fulfilled"
    assert await shop.counts("A") == (8, 0, 8)


async def test_the_customer_is_set_once(shop):
    assert ok(await shop.amend("o", {"A": 4}, customer_id="c"))["customer_id"] == "c"
    assert (await shop.amend("o", {"A": 4}, customer_id="d")).json()["field"] == "customer_id"


async def test_returns_go_back_on_a_shelf_once_and_only_up_to_what_shipped(shop):
    await shop.location("damaged", 9, sellable=False)
    await shop.act("o", "confirm")
    await shop.act("o", "fulfilments", id="1", lines=lines({"A": 3}))
    one = lines({"A": 1})
    ok(await shop.act("o", "returns", id="1", lines=one), 201)
    ok(await shop.act("o", "returns", id="1", lines=one), 200)
    ok(await shop.act("o", "returns", id="2", lines=one, location="damaged"), 201)
    order = ok(await shop.act("o", "returns", id="3", lines=one, restock=False), 201)
    assert order["lines"][0]["returned"] == 3
    assert refusal(await shop.act("o", "returns", id="4", lines=one)) == (409, "exceeds_fulfilled")
    assert await shop.counts("A") == (9, 1, 7)


async def test_every_change_to_an_order_raises_its_event(shop, clock):
    await shop.amend("o", {"A": 2})
    await clock.expire()
    await shop.act("o", "extend", ttl_seconds=60)
    await shop.act("o", "confirm")
    await shop.act("o", "fulfilments", id="1", lines=lines({"A": 1}))
    await shop.act("o", "returns", id="1", lines=lines({"A": 1}))
    await shop.act("o", "release", if_state="confirmed")
    events = await shop.events()
    kinds = [each["type"].removeprefix("reservation.") for each in events if "order_id" in each]
    assert " ".join(kinds) == "held amended expired held confirmed shipped returned released"
    assert events[-1] == {"type": "stock.changed", "sku": "A", "stock": 10}
