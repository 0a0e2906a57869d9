"""The dashboard shows the API's figures, and its forms as they come do what is meant."""

import asyncio

import pytest

from tests.admin.pages import Visitor
from tests.support.shop import lines, ok


@pytest.mark.parametrize("closed", [{"sellable": False}, {"explicit_only": True}])
async def test_a_restock_left_as_it_comes_goes_to_a_location_that_sells(admin, shop, closed):
    await shop.location("cage", -1, **closed)
    await shop.restock_at("cage", {"A": 7})
    page = await admin.open("/sku", sku="A")
    assert ("cage, not sellable" if "sellable" in closed else "cage, on request only") in page.text
    await admin.send(page, "/sku/restock", quantity=24)
    assert await shop.counts("A") == (31, 0, 24)


@pytest.mark.parametrize(("form", "typed"), [("adjust", {"delta": 2}), ("count", {"on_hand": 9})])
async def test_a_count_or_an_adjustment_never_guesses_the_shelf(admin, shop, form, typed):
    await shop.location("cage", -1, sellable=False)
    await shop.restock_at("cage", {"A": 7})
    refused = await admin.send(await admin.open("/sku", sku="A"), f"/sku/{form}", **typed)
    assert (refused.status, "Location: required." in refused.text) == (400, True)
    listed = await admin.open("/stock", location="cage")
    await admin.send(await admin.follow(listed.link(**{"class": "id"})), f"/sku/{form}", **typed)
    assert await shop.counts("A") == (9, 0, 0)


async def test_a_delivery_that_a_count_has_seen_is_booked_with_its_time(admin, shop, clock):
    arrived = (await clock.now(-60))[:19]
    await shop.restock({"A": 4})
    ok(await shop.count("A", 10, expected_on_hand=4))
    page = await admin.open("/sku", sku="A")
    booked = await admin.send(page, "/sku/restock", quantity=6, happened_at=arrived)
    assert "6 had been counted already" in booked.text
    assert await shop.counts("A") == (10, 0, 10)


async def test_an_order_shows_the_parts_that_came_back(admin, shop):
    await shop.restock({"BASE": 1, "SHADE": 1})
    await shop.kit("LAMP", {"BASE": 1, "SHADE": 1})
    ok(await shop.reserve("o", {"LAMP": 1}, confirm=True))
    ok(await shop.act("o", "fulfilments", id="1"))
    ok(await shop.act("o", "returns", id="1", lines=lines({"SHADE": 1})))
    returned = (await admin.open("/reservation", order_id="o")).rows[1][-1]
    assert returned == "0 and 1 \N{MULTIPLICATION SIGN} SHADE"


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
