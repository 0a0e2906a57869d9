"""How requests share round trips."""

import asyncio
import gc
from collections import defaultdict

import pytest

from inventory.contract import limits, requests
from inventory.contract.refusals import Refusal
from inventory.writes import commands, write_path
from inventory.writes.slots import BatchSlots
from tests.support.shop import lines, ok
from tests.support.steps import reserve_command


@pytest.fixture
def calls(monkeypatch):
    """The arguments of each recall and decide."""
    seen = defaultdict(list)

    def watch(step, real):
        async def watched(*arguments, **options):
            seen[step].append(arguments[-1])
            return await real(*arguments, **options)

        monkeypatch.setattr(write_path, step, watched)

    watch("recall", write_path.recall)
    watch("decide", write_path.decide)
    return seen


async def test_a_cold_sku_comes_with_the_first_recall_and_with_no_later_one(shop, calls):
    await shop.restock({"A": 5, "B": 5})
    await shop.lose_redis()
    ok(await shop.reserve("starts the generation", {"A": 1}), 201)
    calls.clear()
    for order_id in ("cold", "warm"):
        ok(await shop.reserve(order_id, {"B": 1}), 201)
    assert [sorted(names) for names in calls["recall"]] == [["o:cold", "s:B"], ["o:warm"]]


async def test_a_sku_that_is_wrongly_taken_for_loaded_is_still_found(shop):
    await shop.restock({"A": 5, "B": 5})
    await shop.lose_redis()
    await shop.reserve("starts the generation", {"A": 1})
    assert shop.store.link.seen_skus.first_seen((await shop.head()).generation, ["B"]) == ["B"]
    ok(await shop.reserve("o", {"B": 5}), 201)


async def test_a_large_batch_sends_each_order_to_redis_once_and_in_order(shop, calls):
    cart = {f"S{n}": 1 for n in range(100)}
    await shop.restock(dict.fromkeys(cart, 25))
    calls.clear()
    orders = [{"order_id": str(n), "lines": lines(cart)} for n in range(30)]
    results = ok(await shop.post("/v1/batch/reservations", reservations=orders))["results"]
    assert [result["status"] for result in results] == [201] * 25 + [409] * 5
    sent = [[order["order_id"] for order in batch] for [(_, batch)] in calls["decide"]]
    assert sent == [[str(n) for n in range(first, first + 10)] for first in (0, 10, 20)]


async def test_the_next_batch_is_decided_while_the_last_commits(shop, monkeypatch, calls):
    await shop.restock({"A": 1000})
    monkeypatch.setattr(limits, "OVERLAP_SECONDS", 60)
    real, waiting, go_on = write_path.commit, asyncio.Queue(), asyncio.Event()

    async def held_up(*arguments, **options):
        waiting.put_nowait(len(arguments[2]))
        await go_on.wait()
        return await real(*arguments, **options)

    monkeypatch.setattr(write_path, "commit", held_up)
    many = [reserve_command(str(n), {"A": 1}) for n in range(limits.OVERLAP_LINES)]
    answers, entries = [], []
    async with asyncio.timeout(limits.DEADLINE_SECONDS / 2):
        for batch in (many[:1], many):
            answers.append(shop.store.batcher.submit(batch))
            entries.append(await waiting.get())
    go_on.set()
    [first], [repeat, *others] = await asyncio.gather(*answers)
    assert entries == [1, 2]
    assert (first.created, repeat.created, all(each.created for each in others)) == (
        True,
        False,
        True,
    )


async def test_a_crowd_is_split_so_that_its_halves_overlap(shop, calls):
    await shop.restock({"A": 1000})
    calls.clear()
    submit = shop.store.batcher.submit
    await asyncio.gather(*(submit([reserve_command(str(n), {"A": 1})]) for n in range(200)))
    assert [len(batch) for [(_, batch)] in calls["decide"]] == [100, 100]


async def test_stuck_stores_do_not_keep_their_slots():
    slots, never = BatchSlots(), asyncio.get_running_loop().time() + 3600
    ends = [await slots.take(never) for _ in range(limits.BATCH_SLOTS)]
    waiter = asyncio.create_task(slots.take(never))
    await asyncio.sleep(0)
    assert not waiter.done()
    async with asyncio.timeout(5):
        ends.append(await waiter)
    for end in ends * 2:
        end()
    assert slots._free._value == limits.BATCH_SLOTS


async def test_an_id_that_would_shift_an_entrys_cells_is_refused_by_the_ledger(shop):
    await shop.restock({"A": 5})
    unchecked = commands.reserve(requests.Reserve("a\tb", [requests.Line("A", 1)]), "test")
    bad, good = await shop.store.batcher.submit([unchecked, reserve_command("o", {"A": 2})])
    assert (bad.code, good.created) == ("internal_error", True)
    assert await shop.counts("A") == (5, 2, 3)


@pytest.mark.parametrize("reason", ["", "a\tb\nc", '"\\', "null", "é\u2028"])
async def test_a_reason_reaches_the_ledger_as_it_was_written(shop, reason):
    ok(await shop.post("/v1/restocks", id="r", reason=reason, lines=lines({"A": 1, "B": 2})))
    assert [movement["reason"] for movement in await shop.movements()] == [reason] * 2


@pytest.mark.parametrize("name", ["stock", "NULL", '{"type":"x"}', "a,b}", "\\", "a\u2028b"])
async def test_no_id_is_taken_for_part_of_an_entrys_format(shop, name):
    await shop.restock({name: 50})
    ok(await shop.reserve(name, {name: 1}, customer_id=name), 201)
    found = await shop.http.get("/v1/reservations", params={"sku": name, "customer_id": name})
    assert [order["order_id"] for order in ok(found)["items"]] == [name]
    assert (await shop.events())[-2:] == [
        {"type": "reservation.held", "order_id": name},
        {"type": "stock.changed", "sku": name, "stock": 49},
    ]


async def test_a_refusal_leaves_nothing_for_the_garbage_collector(shop):
    def refusals():
        return sum(type(each) is Refusal for each in gc.get_objects())

    await shop.restock({"A": 1})
    gc.disable()
    try:
        before = refusals()
        for n in range(20):
            assert (await shop.reserve(str(n), {"A": 2})).status_code == 409
        assert refusals() - before < 5
    finally:
        gc.enable()
