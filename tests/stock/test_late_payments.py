"""Each refusal that the payment recipe lists can happen."""

import re
from pathlib import Path

import pytest

from inventory.contract import requests
from inventory.writes import stock_commands
from tests.support.shop import lines, ok, refusal

RECIPE = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text().split("\n## ")[1]
LISTED = {code: int(status) for status, code in re.findall(r"\| (\d{3}) \| `(\w+)` \|", RECIPE)}


async def make_a_part_a_kit(shop):
    await shop.kit("KIT", {"B": 1})
    ok(await shop.adjust("A", -1))
    await shop.kit("A", {"B": 1})


async def outgrow_the_limits(shop):
    ok(await shop.policy("POST", tracked=True))
    await shop.kit("POST", {"B": 10**9})


async def spread_thinly(shop):
    parts = {f"P{n}": 1 for n in range(50)}
    places = [f"L{n}" for n in range(101)]
    location = requests.SetLocation(priority=1)
    await shop.store.batcher.submit([stock_commands.set_location(at, location) for at in places])
    for some in (places[:34], places[34:68], places[68:]):
        stocked = [line | {"location": at} for line in lines(parts) for at in some]
        await shop.restock({}, lines=stocked)
    ok(await shop.policy("POST", tracked=True))
    await shop.kit("POST", parts)
    await shop.restock(dict.fromkeys(parts, 10_000 - len(places)))


MEANWHILE = {
    "insufficient_stock": lambda shop: shop.reserve("other", {"A": 1}),
    "not_for_sale": lambda shop: shop.policy("A", active=False),
    "purchase_limit": lambda shop: shop.policy("A", max_per_customer=1),
    "not_stocked": make_a_part_a_kit,
    "invalid_request": outgrow_the_limits,
    "too_large": spread_thinly,
    "reservation_released": lambda shop: shop.act("o", "release"),
    "version_conflict": lambda shop: shop.order("o"),
    "not_found": lambda shop: shop.order("o"),
}


@pytest.mark.parametrize("code", MEANWHILE)
async def test_a_late_payment_may_be_refused(shop, code):
    await shop.restock({"A": 1, "B": 1})
    await shop.kit("KIT", {"A": 1})
    ok(await shop.policy("POST", tracked=False))
    ok(await shop.reserve("o", {"KIT": 1, "POST": 10_000}))
    ok(await shop.act("o", "expire"))
    await MEANWHILE[code](shop)
    body = {"expected_version": 1} if code == "version_conflict" else {}
    late = await shop.act("never" if code == "not_found" else "o", "confirm", **body)
    assert refusal(late) == (LISTED[code], code)


def test_the_recipe_lists_no_other():
    assert LISTED.keys() == MEANWHILE.keys()
