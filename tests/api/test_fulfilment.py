import asyncio
import json

import pytest

from tests.support.shop import lines, ok, refusal


@pytest.fixture(autouse=True)
async def paid_order(shop):
    await shop.restock({"A": 10, "B": 10})
    await shop.reserve("o", {"A": 3, "B": 1}, confirm=True)


async def test_an_order_ships_in_parts(shop):
    part = ok(await shop.act("o", "fulfilments", id="1", lines=lines({"A": 2})), 201)
    assert (part["state"], part["lines"][0]["fulfilled"]) == ("confirmed", 2)
    assert part["lines"][0]["allocations"] == [{"location": "default", "quantity": 1}]
    assert await shop.counts("A") == (8, 1, 7)
    assert ok(await shop.act("o", "fulfilments", id="2"), 201)["state"] == "fulfilled"
    assert (await shop.counts("A"), await shop.counts("B")) == ((7, 0, 7), (9, 0, 9))
    assert refusal(await shop.act("o", "fulfilments", id="3")) == (409, "exceeds_reserved")


@pytest.mark.parametrize("parcel", [{"A": 4}, {"A": 1, "OTHER": 1}])
async def test_no_more_ships_than_was_ordered(shop, parcel):
    answer = await shop.act("o", "fulfilments", id="1", lines=lines(parcel))
    assert refusal(answer) == (409, "exceeds_reserved")
    assert await shop.counts("A") == (10, 3, 7)


async def test_an_unpaid_order_cannot_ship(shop):
    await shop.reserve("cart", {"A": 1})
    assert refusal(await shop.act("cart", "fulfilments", id="1")) == (409, "not_confirmed")


async def test_a_fulfilment_id_belongs_to_its_order(shop):
    await shop.reserve("other", {"A": 1}, confirm=True)
    ok(await shop.act("o", "fulfilments", id="1", lines=lines({"A": 1})), 201)
    ok(await shop.act("other", "fulfilments", id="1"), 201)
    assert refusal(await shop.act("o", "fulfilments", id="1")) == (409, "id_reused")


async def test_release_gives_back_only_what_has_not_shipped(shop):
    await shop.act("o", "fulfilments", id="1", lines=lines({"A": 2}))
    ok(await shop.act("o", "release", if_state="confirmed"))
    assert await shop.counts("A") == (8, 0, 8)


async def test_one_token_holds_the_lock(shop):
    answers = await asyncio.gather(*(shop.act("o", "lock", token=f"t{n}") for n in range(20)))
    assert sorted(answer.status_code for answer in answers) == [200] + [423] * 19


async def test_a_repeat_renews_the_lease_and_a_new_lease_raises_the_fence(shop, clock):
    first = ok(await shop.act("o", "lock", token="a"))
    await clock.advance(20)
    renewed = ok(await shop.act("o", "lock", token="a"))
    assert (first["fence"], renewed["fence"]) == (1, 1)
    assert renewed["expires_at"] > first["expires_at"]
    await clock.advance(31)
    assert ok(await shop.act("o", "lock", token="a"))["fence"] == 2


async def test_a_lapsed_holder_can_do_nothing(shop, clock):
    await shop.act("o", "lock", token="slow")
    await clock.advance(31)
    lost = (409, "lock_lost")
    assert refusal(await shop.act("o", "fulfilments", id="1", lock_token="slow")) == lost
    await shop.act("o", "lock", token="next")
    assert refusal(await shop.act("o", "lock/extend", token="slow", ttl_seconds=9)) == lost
    assert refusal(await shop.act("o", "release", if_state="confirmed", lock_token="slow")) == lost
    assert ok(await shop.act("o", "lock/release", token="slow")) == {"released": False}
    ok(await shop.act("o", "fulfilments", id="1", lock_token="next"), 201)


async def test_a_lock_keeps_out_callers_without_a_token(shop):
    await shop.act("o", "lock", token="a")
    assert refusal(await shop.act("o", "fulfilments", id="1")) == (423, "locked")
    assert refusal(await shop.act("o", "release", if_state="confirmed")) == (423, "locked")
    assert ok(await shop.act("o", "lock/release", token="a")) == {"released": True}
    ok(await shop.act("o", "fulfilments", id="1"), 201)


async def test_an_extended_lease_outlasts_its_first_deadline(shop, clock):
    await shop.act("o", "lock", token="a", ttl_seconds=5)
    ok(await shop.act("o", "lock/extend", token="a", ttl_seconds=60))
    await clock.advance(30)
    assert refusal(await shop.act("o", "lock", token="b")) == (423, "locked")


async def test_a_fulfilments_replay_comes_before_the_lock_check(shop):
    await shop.act("o", "lock", token="a")
    await shop.act("o", "fulfilments", id="1", lock_token="a")
    await shop.act("o", "lock/release", token="a")
    await shop.act("o", "lock", token="b")
    ok(await shop.act("o", "fulfilments", id="1", lock_token="a"), 200)


async def test_locks_and_fences_outlive_redis(shop):
    await shop.act("o", "lock", token="a")
    await shop.lose_redis()
    assert refusal(await shop.act("o", "lock", token="b")) == (423, "locked")
    await shop.act("o", "lock/release", token="a")
    await shop.lose_redis()
    assert ok(await shop.act("o", "lock", token="b"))["fence"] == 2


async def test_a_lock_stops_neither_expiry_nor_payment(shop, clock):
    await shop.reserve("cart", {"B": 1}, ttl_seconds=5)
    await shop.act("cart", "lock", token="a", ttl_seconds=600)
    await clock.expire(6)
    assert (await shop.order("cart"))["state"] == "expired"
    assert ok(await shop.act("cart", "confirm"))["state"] == "confirmed"


async def test_a_lock_token_is_not_stored(shop):
    await shop.act("o", "lock", token="a-secret-token")
    [(record,)] = await shop.sql("SELECT record FROM inventory.reservations WHERE store_id = {id}")
    assert json.loads(record)["lock"]["token"]
    assert "a-secret-token" not in record
