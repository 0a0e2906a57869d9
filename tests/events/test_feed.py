import asyncio
from contextlib import aclosing

import pytest

from inventory.contract import limits
from inventory.contract.events import ALERT_TYPES, EVENT_TYPES
from inventory.contract.refusals import Refusal
from inventory.ledger.subscribers import events
from inventory.workers.pruning import prune
from tests.support.shop import Shop, lines, ok, refusal


async def feed(shop, **query):
    return ok(await shop.http.get("/v1/events", params=query))


async def paged(shop, **query):
    found = []
    while (page := await feed(shop, **query))["items"]:
        found += page["items"]
        query["after"] = page["next"]
    return found


async def sell_out(shop, sku="A"):
    await shop.restock({sku: 12})
    orders = [{"order_id": f"{sku}{n}", "lines": lines({sku: 1})} for n in range(12)]
    ok(await shop.post("/v1/batch/reservations", reservations=orders))


async def age_events(shop):
    await shop.sql(
        "UPDATE inventory.events SET at = now() - interval '8 days' WHERE store_id = {id}"
    )


async def gather(following, count):
    found = []
    async with aclosing(following), asyncio.timeout(30):
        async for some, _ in following:
            found += some
            if len(found) >= count:
                break
    return [event.id for event in found]


@pytest.mark.parametrize("limit", [1, 5, 1000])
async def test_pages_of_any_size_give_every_event_once(shop, limit):
    await sell_out(shop)
    await shop.act("A0", "release")
    found = await paged(shop, limit=limit)
    assert [event.pop("id") for event in found] == [str(n + 1) for n in range(len(found))]
    assert {event.pop("store") for event in found} == {shop.name}
    assert all(event.pop("timestamp").endswith("Z") for event in found)
    assert found == await shop.events()


async def test_a_filtered_cursor_passes_what_was_not_wanted(shop):
    assert await feed(shop) == {"items": [], "next": "0", "more": False}
    await sell_out(shop)
    await shop.restock({"B": 50})
    alerts = await feed(shop, types="stock.out,stock.low")
    assert [event["type"] for event in alerts["items"]] == ["stock.low", "stock.out"]
    assert (
        alerts["next"] == (await feed(shop, after="now"))["next"] == str(len(await shop.events()))
    )
    await shop.act("A3", "release")
    [event] = await paged(shop, types="reservation.released", after=alerts["next"])
    assert event["order_id"] == "A3"


async def test_a_store_sees_only_its_own_events(shop):
    await sell_out(shop)
    assert await paged(await Shop.open(shop.service, shop.app)) == []


@pytest.mark.parametrize("path", ["/v1/events", "/v1/events/stream"])
@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("types=stock.lo", "'stock.lo' is not one of"),
        ("types=", "'' is not one of"),
        ("after=-1", "expected an event's id"),
        (f"after={10**30}", "expected an event's id"),
        ("after=1", "events end at 0"),
    ],
)
async def test_a_bad_query_is_explained(shop, path, query, words):
    response = await shop.http.get(f"{path}?{query}")
    assert refusal(response) == (400, "invalid_request")
    assert words in response.json()["detail"]


async def test_a_cursor_from_before_pruning_is_refused(shop, monkeypatch):
    monkeypatch.setattr(limits, "PRUNE_ROWS", 1)
    await sell_out(shop)
    oldest, movements = (await feed(shop))["next"], len(await shop.movements())
    await age_events(shop)
    await shop.act("A0", "release")
    await prune(shop.service.ledger, days=9)
    assert (await feed(shop, after=0))["items"][0]["id"] == "1"
    await prune(shop.service.ledger, days=7)
    late = str(int(oldest) - 1)
    for response in (
        await shop.http.get("/v1/events", params={"after": late}),
        await shop.http.get("/v1/events/stream", headers={"Last-Event-ID": late}),
    ):
        assert refusal(response) == (410, "cursor_expired")
        assert response.json()["oldest"] == oldest
    kept = await feed(shop, after=oldest)
    assert kept == await feed(shop)
    assert kept["items"][0]["id"] == str(int(oldest) + 1)
    await age_events(shop)
    await prune(shop.service.ledger, days=7)
    assert (await feed(shop, after=kept["next"]))["items"] == []
    assert refusal(await shop.http.get(f"/v1/events?after={oldest}")) == (410, "cursor_expired")
    assert len(await shop.movements()) == movements + 1


async def test_a_thousand_readers_share_each_read(shop, monkeypatch):
    reads, read = [], events.read

    async def counted(*arguments):
        reads.append(arguments)
        return await read(*arguments)

    await shop.restock({"A": 10})
    start, followers = int((await feed(shop))["next"]), shop.service.followers
    monkeypatch.setattr(events, "read", counted)
    readers = [gather(followers.follow(shop.id, start, ALERT_TYPES), 1) for _ in range(1000)]
    heard = asyncio.gather(*readers)
    await asyncio.sleep(0.5)
    await shop.reserve("o", {"A": 1})
    assert len({tuple(each) for each in await heard}) == 1
    assert len(reads) == 1


async def test_a_reader_that_falls_behind_what_is_in_memory_misses_nothing(shop, monkeypatch):
    monkeypatch.setattr(limits, "RECENT_EVENTS", 3)
    monkeypatch.setattr(limits, "READ_EVENTS", 2)
    slow, quick = (shop.service.followers.follow(shop.id, 0, EVENT_TYPES) for _ in range(2))
    await shop.restock({"first": 1})
    first, _ = await anext(slow)
    await sell_out(shop, "A")
    await sell_out(shop, "B")
    every = list(range(1, len(await shop.events()) + 1))
    assert await gather(quick, len(every)) == every
    assert await gather(slow, len(every) - len(first)) == every[len(first) :]


async def test_a_reader_overtaken_by_pruning_is_refused(shop):
    await sell_out(shop)
    await age_events(shop)
    await prune(shop.service.ledger, days=7)
    with pytest.raises(Refusal, match="pruned"):
        await gather(shop.service.followers.follow(shop.id, 0, EVENT_TYPES), 1)


async def test_a_quiet_reader_is_moved_past_unwanted_events(shop, monkeypatch):
    monkeypatch.setattr(limits, "HEARTBEAT_SECONDS", 0.1)
    async with aclosing(shop.service.followers.follow(shop.id, 0, ALERT_TYPES)) as following:
        assert await anext(following) == ([], 0)
        await shop.restock({"A": 50})
        async with asyncio.timeout(30):
            while (heard := await anext(following)) == ([], 0):
                pass
        assert heard == ([], len(await shop.events()))
