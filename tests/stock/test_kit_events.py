"""Kits' figures follow their parts', at once while they are few, and otherwise a page at a time."""

import asyncio

import pytest
from msgspec import convert
from msgspec.structs import asdict

from inventory.contract import limits
from inventory.contract.requests import SetPolicy
from inventory.ledger.stock import follow_ups
from inventory.writes.commands import Command
from inventory.writes.stock_commands import set_policy
from tests.support.shop import ok

KITS = [f"K{number:02}" for number in range(limits.FEW_KITS + 3)]


async def heard(shop):
    """The copy that a subscriber would have."""
    events = await shop.events()
    return {each["sku"]: each["stock"] for each in events if each["type"] == "stock.changed"}


async def next_page(shop):
    [page] = await follow_ups.next_kits(shop.service.ledger, shop.id)
    return Command("review_kits", asdict(page), ())


async def settle(shop):
    while await follow_ups.next_kits(shop.service.ledger, shop.id):
        await shop.store.follow_up.review_some_kits()


@pytest.fixture
async def boxed(shop, monkeypatch):
    """BOX is in more kits than it names, and a page takes four."""
    monkeypatch.setattr(limits, "KIT_PAGE", 4)
    await shop.restock({"BOX": 9})
    for kit in KITS:
        await shop.kit(kit, {"BOX": 1})


async def test_a_sale_does_not_wait_for_many_kits(shop, boxed):
    ok(await shop.reserve("o", {"BOX": 9}))
    assert await heard(shop) == {"BOX": 0} | dict.fromkeys(KITS, 9)
    assert await shop.counts(KITS[0]) == (0, 0, 0)
    await settle(shop)
    assert await heard(shop) == dict.fromkeys(["BOX", *KITS], 0)
    assert [sku for kind, sku, _ in await shop.alerts() if kind == "stock.out"] == ["BOX", *KITS]


async def test_steady_sales_starve_no_kit(shop, boxed):
    for number in range(4):
        ok(await shop.reserve(f"o{number}", {"BOX": 1}))
        await shop.store.submit(await next_page(shop))
    assert 9 not in (await heard(shop)).values()
    await settle(shop)
    assert await heard(shop) == dict.fromkeys(["BOX", *KITS], 5)


async def test_a_page_from_before_a_new_kit_does_not_pass_it_by(shop, boxed):
    ok(await shop.reserve("first", {"BOX": 1}))
    stale = await next_page(shop)
    await shop.kit("A-NEW-KIT", {"BOX": 1})
    ok(await shop.reserve("second", {"BOX": 1}))
    await shop.store.submit(stale)
    await settle(shop)
    assert set((await heard(shop)).values()) == {7}


async def test_a_part_with_many_kits_keeps_no_other_waiting(shop, boxed):
    await shop.restock({"LID": 9})
    for kit in KITS:
        await shop.kit(f"L{kit}", {"LID": 1})
    ok(await shop.reserve("o", {"BOX": 1, "LID": 1}))
    for _ in range(2):
        await shop.store.submit(await next_page(shop))
    copy = await heard(shop)
    assert (copy["K00"], copy["LK00"], copy["K12"]) == (8, 8, 9)


async def test_a_kit_that_drops_a_part_stops_following_it(shop, boxed):
    await shop.restock({"BAG": 2})
    ok(await shop.reserve("o", {"BOX": 1}))
    for kit in KITS[1:]:
        await shop.kit(kit, {"BAG": 1})
    await settle(shop)
    assert await heard(shop) == {"BOX": 8, "K00": 8} | dict.fromkeys(["BAG", *KITS[1:]], 2)


async def test_a_kit_and_its_part_may_change_in_one_call(shop):
    await shop.restock({"A": 6})
    await shop.kit("K", {"A": 2})
    recipe = [{"sku": "A", "quantity": 1}]
    await asyncio.gather(shop.policy("K", components=recipe), shop.policy("A", safety_stock=3))
    assert await heard(shop) == {"A": 3, "K": 3}


async def test_kits_that_share_a_part_see_each_change_to_it_in_one_call(shop):
    await shop.restock({"A": 6})
    recipe = [{"sku": "A", "quantity": 2}]
    changes = [("K", {"components": recipe}), ("A", {"safety_stock": 2}), ("K", {"name": "Kit"})]
    commands = [set_policy(sku, convert(fields, SetPolicy)) for sku, fields in changes]
    outcomes = await shop.store.batcher.submit(commands)
    assert [each.stock[0].available for each in outcomes] == [3, 4, 2]
