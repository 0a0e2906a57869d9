import pytest

from tests.support.shop import lines


async def test_a_review_alerts_a_page_at_a_time_and_ignores_a_stale_page(lua):
    await lua.location("default", 0, sellable=False)
    number = (await lua.record("t:"))["settings"]["review"]["pass"]

    async def review(after, *skus, number=number):
        before = await lua.contents()
        await lua.run("review", after=after, lines=[{"sku": s} for s in skus], **{"pass": number})
        events = lua.entry()["events"] if await lua.contents() != before else []
        return [event["sku"] for event in events if event["type"] == "stock.out"]

    assert await review("", "A", number=number + 1) == []
    assert await review("", "A") == ["A"]
    assert await review("", "B") == []
    assert await review("A", "B") == ["B"]
    await review("B")
    assert "review" not in (await lua.record("t:"))["settings"]


@pytest.fixture
async def queue(lua):
    """The places of a kit of A and B, and then of two orders for A alone, with no stock."""
    await lua.reserve("everything", {"A": 10, "B": 10})
    await lua.policy("K", components=lines({"A": 1, "B": 1}))
    places = []
    for order_id, sku in (("kit", "K"), ("second", "A"), ("third", "A")):
        [line] = (await lua.reserve(order_id, {sku: 1}, force=True))["order"]["lines"]
        places.append({"ticket": line["waiting"][0]["ticket"], "order_id": order_id})
    return places


async def cover(lua, waiting, skus=("A",), **page):
    """Gives the orders that were served, and where the pass for A stands."""
    at, entries = (await lua.record("s:A"))["cover"], len(lua.last.entries)
    request = {"pass": at["pass"], "after": at["after"], "last": True, **page}
    await lua.run("cover", sku="A", skus=skus, waiting=waiting, **request)
    bodies = map(lua.entry, range(entries, len(lua.last.entries)))
    served = [order["order_id"] for body in bodies for order in body["orders"]]
    return served, (await lua.record("s:A")).get("cover")


async def test_a_pass_carries_claims_from_page_to_page(lua, queue):
    assert (await lua.restock(A=2))["follow_up"]
    served, at = await cover(lua, queue[:1], last=False)
    assert (served, at["claimed"]) == ([], {"A": 1})
    assert await cover(lua, queue[1:], after=0) == ([], at)
    assert await cover(lua, queue[1:]) == (["second"], None)


async def test_a_page_from_an_earlier_pass_cannot_end_a_later_one(lua, queue):
    await lua.restock(A=3)
    served, at = await cover(lua, queue[:2], **{"pass": 1})
    assert (served, at["after"]) == (["second"], queue[1]["ticket"])


async def test_a_kit_is_served_only_from_a_page_of_all_its_parts_queues(lua, queue):
    await lua.reserve("rival", {"B": 1}, force=True)
    await lua.restock(A=2, B=1)
    served, at = await cover(lua, queue)
    assert (served, at["after"], at["claimed"]) == ([], 0, {"A": 0, "B": 0})
    assert await cover(lua, queue) == ([], at)
    assert await cover(lua, queue, skus=["A", "B"]) == (["kit", "second"], None)
