"""Work is counted in levels. What can be split is split, and what is too large is refused."""

from datetime import datetime

import pytest

from inventory.contract import limits, requests
from inventory.contract.records import MOVED
from inventory.engine.decide import Decision
from inventory.writes import stock_commands, write_path
from tests.support.shop import Shop, lines, ok, refusal
from tests.support.steps import reserve_command

PLACES = ["default", *(f"L{n}" for n in range(499))]
SKUS = [f"S{n:03}" for n in range(limits.LEVELS_READ // len(PLACES) + 1)]


@pytest.fixture(scope="module")
async def chain(service, app):
    """500 locations, each with 2 of every SKU: one SKU more than a request may read."""
    shop = await Shop.open(service, app)
    location = requests.SetLocation(priority=1)
    await shop.store.batcher.submit([stock_commands.set_location(at, location) for at in PLACES])
    for first in range(0, len(SKUS), 4):
        stocked = [requests.RestockLine(s, 2, at) for s in SKUS[first : first + 4] for at in PLACES]
        await shop.store.submit(stock_commands.restock(requests.Restock(str(first), stocked), "t"))
    yield shop
    assert await shop.differences() == []


@pytest.fixture(params=["warm", "cold"])
async def large(chain, request):
    if request.param == "cold":
        await chain.lose_redis()
    return chain


async def test_an_order_that_would_draw_on_too_many_levels_is_refused(large):
    refused = await large.reserve("wide", dict.fromkeys(SKUS[:11], 1000))
    assert refusal(refused) == (413, "too_large")
    assert "draw on over 5000 levels" in refused.json()["detail"]
    assert await large.counts(SKUS[0]) == (1000, 0, 1000)


async def test_a_request_whose_skus_have_too_many_levels_is_refused(large):
    everything = dict.fromkeys(SKUS, 1)
    assert refusal(await large.reserve("long", everything)) == (413, "too_large")
    refused = await large.post("/v1/restocks", id="long", lines=lines(everything))
    assert refusal(refused) == (413, "too_large")
    assert "over 100000 levels" in refused.json()["detail"]


async def test_the_largest_order_is_placed_and_given_back(large, request):
    order_id = request.node.name
    ok(await large.reserve(order_id, dict.fromkeys(SKUS[1:], 3)), 201)
    assert await large.counts(SKUS[-1]) == (1000, 3, 997)
    ok(await large.act(order_id, "release"))
    assert await large.counts(SKUS[-1]) == (1000, 0, 1000)


async def test_an_answer_with_many_levels_is_whole(chain):
    moved = ok(await chain.transfer("L1", "L2", dict.fromkeys(SKUS[:40], 1)), 201)["items"]
    assert [(each["sku"], len(each["locations"])) for each in moved] == [
        (s, 500) for s in SKUS[:40]
    ]
    assert moved[0]["locations"][1]["on_hand"] == 1


async def test_a_large_read_is_answered_in_parts(large):
    kits = [f"KIT{n}" for n in range(3)]
    for kit in kits:
        await large.kit(kit, dict.fromkeys(SKUS[100:150], 1))
    asked = [*kits, "none", *SKUS[50:150]]
    found = ok(await large.post("/v1/availability", skus=asked))
    assert found["unknown"] == ["none"]
    assert [item["available"] for item in found["items"]] == [1000] * 103


async def test_a_page_of_many_levels_ends_early_and_misses_nothing(chain):
    pages, query = [], {"limit": 1000, "q": "S"}
    while query.get("after", "") is not None:
        page = ok(await chain.http.get("/v1/stock", params=query))
        pages.append([item["sku"] for item in page["items"]])
        query["after"] = page["next"]
    assert len(pages) > 1
    assert [sku for page in pages for sku in page] == SKUS


async def test_a_call_stops_at_its_levels_and_not_only_at_its_lines(chain, monkeypatch):
    decided, real = [], Decision.outcomes
    monkeypatch.setattr(Decision, "outcomes", lambda self: decided.append(real(self)) or real(self))
    orders = [{"order_id": f"b{sku}", "lines": lines({sku: 1}), "ttl_seconds": 9} for sku in SKUS]
    results = ok(await chain.post("/v1/batch/reservations", reservations=orders))["results"]
    assert {result["status"] for result in results} == {201}
    assert max(map(len, decided)) < 50


async def test_large_orders_are_recalled_and_listed_a_few_at_a_time(shop, monkeypatch):
    skus = dict.fromkeys((f"{n:0200}" for n in range(1000)), 1)
    await shop.restock(dict.fromkeys(skus, 100))
    names = [f"o{n}" for n in range(12)]
    for name in names:
        ok(await shop.reserve(name, skus), 201)
    sizes, real = [], write_path.decide

    async def measured(engine, recalled, calls):
        sizes.append(len(recalled.records))
        return await real(engine, recalled, calls)

    monkeypatch.setattr(write_path, "decide", measured)
    confirms = [
        write_path.Command("confirm", {"order_id": n, "actor": "t"}, [f"o:{n}"]) for n in names
    ]
    assert {each.order.state for each in await shop.store.batcher.submit(confirms)} == {"confirmed"}
    assert max(sizes) < 1.2 * limits.RECALL_BYTES
    first = ok(await shop.http.get("/v1/reservations"))
    rest = ok(await shop.http.get("/v1/reservations", params={"after": first["next"]}))
    assert [order["order_id"] for order in first["items"] + rest["items"]] == names


async def test_a_customer_with_a_long_history_of_limited_skus_can_order(shop):
    skus = dict.fromkeys((f"S{n}" for n in range(300)), 1)
    await shop.restock(dict.fromkeys(skus, 1000))
    for first in range(0, 200, 25):
        orders = [
            {"order_id": str(n), "lines": lines(skus), "customer_id": "c", "force": True}
            for n in range(first, first + 25)
        ]
        ok(await shop.post("/v1/batch/reservations", reservations=orders))
    limit = requests.SetPolicy(max_per_customer=201)
    await shop.store.batcher.submit([stock_commands.set_policy(sku, limit) for sku in skus])
    ok(await shop.reserve("last", skus, customer_id="c"), 201)
    assert refusal(await shop.reserve("over", skus, customer_id="c")) == (409, "purchase_limit")


async def test_a_figure_of_over_14_digits_is_exact(shop):
    ok(await shop.policy("PART"))
    await shop.kit("HEAP", {"PART": 1000})
    places = [f"L{number}" for number in range(101)]
    for place in places:
        await shop.location(place, 1)
        ok(await shop.count("PART", 10**12, location=place, expected_on_hand=0))
        ok(await shop.reserve(place, {"HEAP": 10**9}, locations=[place]), 201)
        if place != places[-1]:
            ok(await shop.count("PART", 0, location=place, expected_on_hand=None))
            await shop.location(place, 1, sellable=False)
    for place in places:
        await shop.location(place, 1, sellable=True)
    counted = ok(await shop.count("PART", 0, location=places[-1], expected_on_hand=None))
    figure = -101 * 10**12
    assert counted["items"][0]["available"] == (await shop.stock("PART"))["available"] == figure
    assert ok(await shop.http.get("/v1/stock?q=PART"))["items"][0]["available"] == figure
    assert (await shop.alerts())[-1] == ("stock.short", "PART", figure)


async def test_a_count_at_many_locations_reads_its_skus_history_once(chain, clock):
    sku, before = SKUS[-2], await clock.now()
    ok(await chain.reserve("since", {sku: 3}, confirm=True), 201)
    ok(await chain.act("since", "fulfilments", id="1"), 201)
    counted = [requests.CountLine(sku, 5, location=at) for at in PLACES]
    command = stock_commands.count(
        requests.Count("c", counted, datetime.fromisoformat(before)), "t"
    )
    assert len({name for name in command.recall if name.startswith(MOVED)}) == 1
    [stock] = (await chain.store.submit(command)).stock
    assert stock.answer().on_hand == 5 * len(PLACES) - 3


async def test_an_order_is_answered_before_the_heavy_batch_behind_it(chain):
    light, *heavy = (reserve_command(f"r{n}", {sku: 1}) for n, sku in enumerate(SKUS[:150]))
    first, rest = chain.store.batcher.submit([light]), chain.store.batcher.submit(heavy)
    await first
    assert not rest.done()
    assert all(outcome.created for outcome in await rest)
