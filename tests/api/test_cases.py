"""Faults that shops have reported against other inventory systems."""

import asyncio

from tests.support.shop import ok, refusal


async def test_the_last_unit_sells_once(shop):
    await shop.restock({"A": 1})
    answers = await asyncio.gather(*(shop.reserve(f"o{n}", {"A": 1}) for n in range(50)))
    assert sorted(answer.status_code for answer in answers) == [201] + [409] * 49
    assert await shop.counts("A") == (1, 1, 0)


async def test_repeated_lines_are_checked_together(shop):
    await shop.restock({"A": 1})
    answer = await shop.post(
        "/v1/reservations", order_id="o", lines=[{"sku": "A", "quantity": 1}] * 2
    )
    assert answer.json()["shortages"] == [{"sku": "A", "requested": 2, "available": 1}]
    assert await shop.counts("A") == (1, 0, 1)


async def test_a_payment_heard_twice_ships_once(shop):
    await shop.restock({"A": 5})
    await shop.reserve("o", {"A": 1})
    confirmed = await asyncio.gather(shop.act("o", "confirm"), shop.act("o", "confirm"))
    assert [ok(answer)["version"] for answer in confirmed] == [2, 2]
    shipped = await asyncio.gather(*(shop.act("o", "fulfilments", id="f") for _ in range(2)))
    assert sorted(answer.status_code for answer in shipped) == [200, 201]
    assert await shop.counts("A") == (4, 0, 4)


async def test_cancelling_after_shipping_returns_nothing(shop):
    await shop.restock({"A": 100})
    await shop.reserve("o", {"A": 5})
    await shop.act("o", "confirm")
    await shop.act("o", "fulfilments", id="f")
    assert refusal(await shop.act("o", "release")) == (409, "already_fulfilled")
    assert refusal(await shop.act("o", "release", if_state="confirmed"))[1] == "already_fulfilled"
    assert await shop.counts("A") == (95, 0, 95)


async def test_releases_that_race_expiry_give_stock_back_once(shop, clock):
    await shop.restock({"A": 10})

    async def release_after(order_id, seconds):
        await asyncio.sleep(seconds)
        ok(await shop.act(order_id, "release"))

    for n in range(20):
        ok(await shop.reserve(f"o{n}", {"A": 2}, ttl_seconds=1))
        await clock.advance(1)
        releases = (release_after(f"o{n}", n / 2000) for _ in range(2))
        await asyncio.gather(clock.sweep(), *releases)
        assert await shop.counts("A") == (10, 0, 10)


async def test_a_late_payment_cannot_take_a_resold_unit(shop, clock):
    await shop.restock({"A": 1})
    await shop.reserve("X", {"A": 1})
    await clock.expire()
    ok(await shop.reserve("Y", {"A": 1}))
    assert refusal(await shop.act("X", "confirm")) == (409, "insufficient_stock")
    assert [(await shop.order(order))["state"] for order in "XY"] == ["expired", "held"]
    assert await shop.counts("A") == (1, 1, 0)


async def test_a_late_payment_takes_a_unit_that_is_still_there(shop, clock):
    await shop.restock({"A": 1})
    await shop.reserve("X", {"A": 1})
    await clock.expire()
    assert await shop.counts("A") == (1, 0, 1)
    assert ok(await shop.act("X", "confirm"))["state"] == "confirmed"
    assert await shop.counts("A") == (1, 1, 0)


async def test_opposite_line_orders_do_not_deadlock(shop):
    await shop.restock({"A": 100, "B": 100})
    carts = [{"A": 1, "B": 1}, {"B": 1, "A": 1}] * 50
    answers = await asyncio.gather(*(shop.reserve(f"o{n}", cart) for n, cart in enumerate(carts)))
    assert {answer.status_code for answer in answers} == {201}
    assert await shop.counts("A") == await shop.counts("B") == (100, 100, 0)
