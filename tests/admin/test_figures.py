"""The dashboard shows the API's figures, and its forms as they come do what is meant."""

import asyncio

import pytest

from tests.admin.pages import Visitor
from tests.support.shop import ok


@pytest.mark.parametrize("closed", [{"sellable": False}, {"explicit_only": True}])
@pytest.mark.parametrize(
    ("form", "typed"),
    [("restock", {"quantity": 24}), ("adjust", {"delta": 24}), ("count", {"on_hand": 24})],
)
async def test_a_form_left_as_it_comes_stocks_a_location_that_sells(
    admin, shop, closed, form, typed
):
    await shop.location("cage", -1, **closed)
    await shop.restock_at("cage", {"A": 7})
    page = await admin.open("/sku", sku="A")
    assert ("cage, not sellable" if "sellable" in closed else "cage, on request only") in page.text
    await admin.send(page, f"/sku/{form}", **typed)
    assert await shop.counts("A") == (31, 0, 24)


async def test_a_form_starts_where_most_of_the_sku_sells_from(admin, shop):
    await shop.location("north", 1)
    await shop.location("cage", -1, sellable=False)
    await shop.restock_at("north", {"A": 3})
    await shop.restock_at("cage", {"A": 7})
    page = await admin.open("/sku", sku="A")
    assert page.form("/sku/restock")[1]["location"] == "north"
    transfer = page.form("/sku/transfer")[1]
    assert (transfer["from"], transfer["to"]) == ("cage", "default")
    assert (await admin.open("/stock")).form("/stock/add")[1]["location"] == "default"


async def test_a_locations_list_has_that_locations_figures(admin, shop):
    await shop.location("shop", 1)
    await shop.restock({"A": 15})
    await shop.restock_at("shop", {"A": 5})
    assert (await admin.open("/stock", location="shop")).rows[1:] == [["A", "Low", "5", "0", "5"]]
    assert (await admin.open("/stock", location="shop", low=1)).column(0) == ["A"]
    assert (await admin.open("/stock", location="default", low=1)).column(0) == []


async def test_what_cannot_be_restocked_does_not_crowd_out_what_needs_it(admin, shop):
    await shop.restock({"live": 3})
    for number in range(8):
        ok(await shop.policy(f"gone-{number}", active=False))
        await shop.kit(f"kit-{number}", {"live": 5})
    assert (await admin.open("")).column(0) == ["live"]
    statuses = dict(row[:2] for row in (await admin.open("/stock")).rows[1:])
    assert (statuses["gone-0"], statuses["kit-0"]) == ("Not for sale", "Out Kit")


async def test_the_history_says_what_a_count_had_already(admin, shop, clock):
    before = await clock.now(-60)
    ok(await shop.count("A", 10, expected_on_hand=0))
    await shop.restock({"A": 6}, happened_at=before)
    assert "6 had been counted already" in (await admin.open("/sku", sku="A")).text


@pytest.mark.parametrize(
    ("path", "query", "form", "field"),
    [
        ("/sku", {"sku": "A"}, "/sku/policy", "safety_stock"),
        ("/locations", {"code": "default"}, "/locations/edit", "priority"),
    ],
)
async def test_of_two_edits_in_the_same_instant_one_is_told(
    admin, site, shop, path, query, form, field
):
    await shop.restock({"A": 9})
    other, real, arrived = await Visitor(site).sign_in(shop), shop.store.submit, asyncio.Barrier(2)

    async def once_both_have_read(command):
        await arrived.wait()
        shop.store.submit = real
        return await real(command)

    pages = [await each.open(path, **query) for each in (admin, other)]
    shop.store.submit = once_both_have_read
    sent = await asyncio.gather(
        admin.send(pages[0], form, **{field: 2}), other.send(pages[1], form, **{field: 3})
    )
    assert sorted(page.status for page in sent) == [200, 409]
