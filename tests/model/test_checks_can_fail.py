"""Each test sees a check pass, takes one safeguard out of the scripts, and passes only if the same
check then objects. The product has no such switches.
"""

import asyncio
import hashlib
from random import Random

import pytest

from inventory.admin.app import Dashboard
from inventory.api.app import create_app
from inventory.engine.scripts import Script, scripts
from inventory.workers.follow_ups import resume_follow_ups
from tests.model import late_news, true_figure
from tests.model.comparison import Comparison
from tests.support.shop import Shop, ok

SHOPS_COUNT_FOR_THE_WEB = "level.reserved and sources[code] then", "level.reserved then"


@pytest.fixture(scope="module")
def app(service):
    return create_app(service, [Dashboard()])


@pytest.fixture
def objects(service, app, monkeypatch):
    async def objects(check, change, complaint):
        await check(await Shop.open(service, app))
        old, new = change
        changed = {name: each for name, each in scripts().items() if old in each.source}
        assert changed, f"no script says {old!r} any more"
        for name, script in changed.items():
            source = script.source.replace(old, new)
            sha = hashlib.sha1(source.encode()).hexdigest()
            monkeypatch.setitem(scripts(), name, Script(source, sha))
        with pytest.raises(AssertionError, match=complaint):
            await check(await Shop.open(service, app))

    return objects


async def stock_up(shop):
    """A is in a shop too, B and C have safety stock, and only one K has its parts in one place."""
    await shop.location("north", 1)
    await shop.location("leeds", 2, explicit_only=True)
    await shop.restock({"A": 5, "B": 1, "C": 3})
    await shop.restock_at("north", {"B": 5})
    await shop.restock_at("leeds", {"A": 3})
    await shop.kit("K", {"A": 1, "B": 1})
    for sku in "BC":
        ok(await shop.policy(sku, safety_stock=2))


@pytest.mark.parametrize(
    ("sku", "location", "change", "complaint"),
    [
        ("A", None, SHOPS_COUNT_FOR_THE_WEB, "that many is refused"),
        ("K", None, ("min(most, on_shelves)", "most"), "that many is refused"),
        ("B", "north", ("units = spare < units and spare or units", ""), "that many is refused"),
        ("C", None, ("or stock.spare(record) < line.quantity", ""), "one more is taken"),
    ],
    ids=["a shop's shelf", "a kit's one location", "a level's safety stock", "an order's"],
)
async def test_ordering_finds_a_false_figure(objects, clock, sku, location, change, complaint):
    async def check(shop):
        await stock_up(shop)
        await true_figure.check_by_ordering(shop, Comparison(shop, clock, None).send, sku, location)

    await objects(check, change, complaint)


async def test_a_rule_that_differs_between_interfaces_is_found(objects):
    async def check(shop):
        await stock_up(shop)
        await true_figure.check_interfaces(shop)

    await objects(check, SHOPS_COUNT_FOR_THE_WEB, "interfaces disagree on A")


@pytest.mark.parametrize(
    "change",
    [("if parts then", "if false then"), ("edits.touch(review.after).loosened = true", "")],
    ids=["following a part's kits", "reviewing a location"],
)
async def test_a_subscriber_finds_a_change_that_was_not_announced(objects, service, change):
    async def check(shop):
        await stock_up(shop)
        await shop.restock({"B": 2})
        await shop.location("leeds", 2, explicit_only=False)
        await asyncio.gather(*await resume_follow_ups(service))
        subscriber = true_figure.Subscriber(shop)
        await subscriber.catch_up()
        subscriber.check(ok(await shop.http.get("/v1/stock"))["items"])

    await objects(check, change, "the events end on")


@pytest.mark.parametrize(
    "change",
    [
        ("return happened_ms and happened_ms <", "return false and happened_ms <"),
        ("elseif shortfall and delta > 0 then", "elseif false then"),
        ("counted_ms < (level.counted_ms or 0)", "false"),
    ],
    ids=["what a count has seen", "making up a shortfall", "skipping an older count"],
)
async def test_shuffling_finds_harm_from_late_news(objects, clock, change):
    day = [
        late_news.Message("count", 1, "default", 9),
        late_news.Message("restock", 2, "default", 3),
        late_news.Message("count", 3, "default", 1),
        late_news.Message("restock", 4, "default", 5),
        late_news.Message("adjust", 5, "default", -4),
    ]

    async def check(shop):
        await late_news.check_a_day(shop, clock, Random(0), day)

    await objects(check, change, "late news left")
