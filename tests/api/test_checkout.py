from datetime import datetime, timedelta

import pytest

from tests.support.shop import lines, ok, refusal


def moment(text):
    return datetime.fromisoformat(text)


async def test_a_reservation_has_the_documented_shape(shop):
    await shop.restock({"TEE-M": 10})
    held = ok(await shop.reserve("1001", {"TEE-M": 2}), 201)
    assert held == await shop.order("1001")
    assert len(held["created_at"]) == len("2027-01-02T10:00:00.000Z")
    assert moment(held.pop("expires_at")) - moment(held.pop("created_at")) == timedelta(minutes=15)
    assert held == {
        "order_id": "1001",
        "state": "held",
        "version": 1,
        "customer_id": None,
        "lines": [
            {
                "sku": "TEE-M",
                "quantity": 2,
                "fulfilled": 0,
                "returned": 0,
                "backordered": 0,
                "allocations": [{"location": "default", "quantity": 2}],
            }
        ],
    }


async def test_a_refused_cart_holds_nothing_and_names_every_short_sku(shop):
    await shop.restock({"A": 5, "B": 1, "C": 2})
    answer = await shop.reserve("o", {"A": 1, "B": 2, "C": 3})
    assert refusal(answer) == (409, "insufficient_stock")
    assert answer.json()["shortages"] == [
        {"sku": "B", "requested": 2, "available": 1},
        {"sku": "C", "requested": 3, "available": 2},
    ]
    assert "B (2 requested, 1 available)" in answer.json()["detail"]
    assert await shop.counts("A") == (5, 0, 5)
    ok(await shop.reserve("o", {"A": 1}), 201)


async def test_skus_are_exact(shop):
    await shop.restock({"01234": 1, "abc": 1})
    answer = await shop.reserve("o", {"1234": 1, "ABC": 1, "abc": 1})
    assert refusal(answer) == (409, "unknown_sku")
    assert answer.json()["skus"] == ["1234", "ABC"]


@pytest.mark.parametrize("redis", ["kept", "lost"])
async def test_a_retry_in_any_line_order_answers_with_todays_state(shop, redis):
    await shop.restock({"A": 5, "B": 5})
    ok(await shop.reserve("o", {"A": 2, "B": 1}), 201)
    await shop.act("o", "confirm")
    if redis == "lost":
        await shop.lose_redis()
    again = [*lines({"B": 1, "A": 1}), *lines({"A": 1})]
    answer = await shop.post("/v1/reservations", order_id="o", lines=again, ttl_seconds=900)
    assert ok(answer, 200)["state"] == "confirmed"
    assert await shop.counts("A") == (5, 2, 3)


@pytest.mark.parametrize(
    ("cart", "options"),
    [
        ({"A": 2}, {}),
        ({"A": 1}, {"customer_id": "c"}),
        ({"A": 1}, {"confirm": True}),
        ({"A": 1}, {"ttl_seconds": 5}),
    ],
)
async def test_an_id_cannot_be_used_for_other_content(shop, cart, options):
    await shop.restock({"A": 5})
    await shop.reserve("o", {"A": 1})
    assert refusal(await shop.reserve("o", cart, **options)) == (409, "id_reused")


async def test_a_retry_does_not_revive_an_order(shop, clock):
    await shop.restock({"A": 5})
    await shop.reserve("o", {"A": 1})
    await clock.expire()
    assert refusal(await shop.reserve("o", {"A": 1})) == (409, "reservation_expired")
    await shop.act("o", "release")
    assert refusal(await shop.reserve("o", {"A": 1})) == (409, "reservation_released")
    assert await shop.counts("A") == (5, 0, 5)


async def test_a_confirmed_order_never_expires(shop, clock):
    await shop.restock({"A": 5})
    assert ok(await shop.reserve("at-once", {"A": 1}, confirm=True))["expires_at"] is None
    await shop.reserve("later", {"A": 1})
    assert ok(await shop.act("later", "confirm"))["expires_at"] is None
    await clock.expire()
    assert await shop.counts("A") == (5, 2, 3)


async def test_confirm_checks_the_version_and_its_repeat_still_passes(shop):
    await shop.restock({"A": 5})
    await shop.reserve("o", {"A": 1})
    await shop.act("o", "extend", ttl_seconds=2000)
    assert refusal(await shop.act("o", "confirm", expected_version=1)) == (409, "version_conflict")
    for _ in range(2):
        assert ok(await shop.act("o", "confirm", expected_version=2))["version"] == 3
    assert refusal(await shop.act("o", "confirm", expected_version=1)) == (409, "version_conflict")


async def test_extending_never_shortens_a_hold(shop, clock):
    await shop.restock({"A": 5})
    held = ok(await shop.reserve("o", {"A": 1}))
    assert ok(await shop.act("o", "extend", ttl_seconds=10)) == held
    assert ok(await shop.act("o", "extend", ttl_seconds=2000))["version"] == 2
    await clock.expire(1000)
    assert (await shop.order("o"))["state"] == "held"
    await clock.expire(1001)
    assert (await shop.order("o"))["state"] == "expired"


async def test_extending_an_expired_hold_takes_the_stock_again(shop, clock):
    await shop.restock({"A": 1})
    await shop.reserve("o", {"A": 1})
    await clock.expire()
    await shop.reserve("rival", {"A": 1})
    assert refusal(await shop.act("o", "extend", ttl_seconds=60)) == (409, "insufficient_stock")
    await shop.act("rival", "release")
    assert ok(await shop.act("o", "extend", ttl_seconds=60))["state"] == "held"
    assert await shop.counts("A") == (1, 1, 0)


async def test_extending_a_confirmed_order_does_nothing(shop):
    await shop.restock({"A": 1})
    paid = ok(await shop.reserve("o", {"A": 1}, confirm=True))
    assert ok(await shop.act("o", "extend", ttl_seconds=60)) == paid


async def test_a_stale_cancellation_cannot_undo_a_sale(shop):
    await shop.restock({"A": 5})
    await shop.reserve("o", {"A": 2}, confirm=True)
    assert refusal(await shop.act("o", "release")) == (409, "already_confirmed")
    assert refusal(await shop.act("o", "release", if_state="held")) == (409, "already_confirmed")
    for _ in range(2):
        assert ok(await shop.act("o", "release", if_state="confirmed"))["state"] == "released"
    assert await shop.counts("A") == (5, 0, 5)


async def test_if_state_must_match(shop):
    await shop.restock({"A": 5})
    await shop.reserve("o", {"A": 2})
    assert refusal(await shop.act("o", "release", if_state="confirmed")) == (409, "wrong_state")
    assert ok(await shop.act("o", "release", if_state="held"))["lines"][0]["allocations"] == []


async def test_release_is_final(shop):
    await shop.restock({"A": 5})
    await shop.reserve("o", {"A": 2})
    await shop.act("o", "release")
    assert refusal(await shop.act("o", "confirm")) == (409, "reservation_released")
    assert refusal(await shop.act("o", "extend", ttl_seconds=5)) == (409, "reservation_released")


@pytest.mark.parametrize(
    ("action", "body"),
    [
        ("confirm", {}),
        ("extend", {"ttl_seconds": 5}),
        ("release", {}),
        ("lock", {"token": "t"}),
        ("lock/extend", {"token": "t", "ttl_seconds": 5}),
        ("lock/release", {"token": "t"}),
        ("fulfilments", {"id": "f"}),
    ],
)
async def test_an_unknown_order_is_not_found(shop, action, body):
    assert refusal(await shop.act("nobody", action, **body)) == (404, "not_found")


async def test_a_body_may_be_left_out_when_nothing_in_it_is_required(shop):
    await shop.restock({"A": 5})
    await shop.reserve("o", {"A": 2})
    assert ok(await shop.http.post("/v1/reservations/o/confirm"))["state"] == "confirmed"


async def test_each_order_of_a_batch_stands_alone_in_order(shop):
    await shop.restock({"A": 3, "B": 1})
    await shop.lose_redis()
    carts = [("1", {"A": 2, "B": 1}), ("2", {"A": 2}), ("3", {"A": 0}), ("1", {"B": 1, "A": 2})]
    orders = [
        {"order_id": order, "lines": lines(cart)} for order, cart in [*carts, ("4", {"A": 1})]
    ]
    results = ok(await shop.post("/v1/batch/reservations", reservations=orders), 200)["results"]
    assert [result["status"] for result in results] == [201, 409, 400, 200, 201]
    assert results[2]["body"]["field"] == "lines[0].quantity"
    assert await shop.counts("A") == (3, 3, 0)


async def test_the_largest_batch_is_decided_in_order(shop):
    skus = [f"S{n}" for n in range(20)]
    await shop.restock(dict.fromkeys(skus, 400))
    orders = [{"order_id": f"o{n}", "lines": lines(dict.fromkeys(skus, 1))} for n in range(500)]
    results = ok(await shop.post("/v1/batch/reservations", reservations=orders))["results"]
    assert [result["status"] for result in results] == [201] * 400 + [409] * 100


async def test_the_largest_order_goes_through_its_whole_life(shop, clock):
    cart = {f"{n:04}{'é' * 251}": 10**9 for n in range(2000)}
    await shop.restock(cart)
    assert len(ok(await shop.reserve("o", cart))["lines"]) == 2000
    await clock.expire()
    await shop.lose_redis()
    ok(await shop.act("o", "confirm"))
    assert ok(await shop.act("o", "fulfilments", id="f"))["state"] == "fulfilled"
    assert await shop.counts(next(iter(cart))) == (0, 0, 0)
