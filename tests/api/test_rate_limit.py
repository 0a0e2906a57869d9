import asyncio

import pytest

from inventory.writes import write_path
from tests.support.shop import lines, ok, refusal


@pytest.fixture(autouse=True)
async def three_a_minute(shop):
    assert ok(await shop.http.get("/v1/store")) == {"rate_limit": 100, "rate_window_seconds": 60}
    await shop.restock({"A": 100})
    answer = await shop.http.patch("/v1/store", json={"rate_limit": 3})
    assert ok(answer) == {"rate_limit": 3, "rate_window_seconds": 60}


async def attempt(shop, order_id, quantity=1, customer_id="c"):
    answer = await shop.reserve(order_id, {"A": quantity}, customer_id=customer_id)
    return answer.status_code, answer.headers.get("x-ratelimit-remaining")


async def test_refusals_count_but_replays_and_429s_do_not(shop, clock):
    assert await attempt(shop, "1") == (201, "2")
    assert await attempt(shop, "1") == (200, "2")
    await clock.advance(20)
    assert await attempt(shop, "2", 999) == (409, "1")
    assert await attempt(shop, "1", 2) == (409, "0")
    answer = await shop.reserve("3", {"A": 1}, customer_id="c")
    assert refusal(answer) == (429, "rate_limited")
    assert 30 <= int(answer.headers["retry-after"]) <= 40
    assert await attempt(shop, "1") == (200, "0")
    await clock.advance(int(answer.headers["retry-after"]))
    assert await attempt(shop, "3") == (201, "0")
    assert await attempt(shop, "4") == (429, "0")


async def test_the_window_is_exact_under_concurrency_and_in_batches(shop):
    answers = await asyncio.gather(*(attempt(shop, f"o{n}") for n in range(20)))
    assert sorted(status for status, _ in answers) == [201] * 3 + [429] * 17
    customers = ["d", None, "e", "d", "d", "d"]
    orders = [
        {"order_id": f"b{n}", "customer_id": customer, "lines": lines({"A": 1})}
        for n, customer in enumerate(customers)
    ]
    results = ok(await shop.post("/v1/batch/reservations", reservations=orders))["results"]
    assert [result["status"] for result in results] == [201] * 5 + [429]


async def test_a_call_that_the_worker_repeats_counts_once(shop, monkeypatch):
    real = write_path.decide

    async def decide_then_lose_the_generation(*arguments):
        monkeypatch.undo()
        decisions = await real(*arguments)
        await shop.lose_redis()
        await shop.restock({"A": 1})
        return decisions

    monkeypatch.setattr(write_path, "decide", decide_then_lose_the_generation)
    assert await attempt(shop, "1") == (201, "2")
    assert await attempt(shop, "2") == (201, "1")


async def test_the_limit_can_be_removed(shop):
    assert ok(await shop.http.patch("/v1/store", json={"rate_limit": None}))["rate_limit"] is None
    assert [await attempt(shop, f"o{n}") for n in range(5)] == [(201, None)] * 5
