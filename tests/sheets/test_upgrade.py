"""Imports that the first release began."""

from pathlib import Path

import pytest

from inventory import runtime
from inventory.api.app import create_app
from tests.operations.test_releases import DUMPS, load
from tests.sheets.files import fates, imported, levels, send, ship
from tests.support.process import new_database
from tests.support.shop import Shop, ok, refusal

PLAIN = "sku,qty\nA,10\nE,10\nF,\n"
CUT_OFF = "sku,location,available\nG,,7\nE,,20\nD,Oslo,20\nC,,0\nA,,20\n"
"""A and C had been applied. Today it would be asked for `location` and `quantity_is`."""


@pytest.fixture
async def shop(urls):
    urls = await new_database(urls)
    load(DUMPS[0], urls, Path(__file__).with_name("imports_of_0.1.0.sql"))
    async with runtime.connect(urls, upgrade=True) as service:
        shop = Shop()
        shop.service, shop.app, shop.id = service, create_app(service), 1393999823254
        shop.store, shop.http = service.store(shop.id), await shop.client("admin")
        yield shop
        assert await shop.differences() == []


async def test_one_that_it_finished_is_a_replay_and_is_listed(shop):
    before = await levels(shop)
    for options in {}, {"location": "default"}:
        report = ok(await send(shop, PLAIN, id="plain", **options), 200)
        assert (report["changed"], report["skipped"][0]["row"], report["columns"]) == (2, 4, [])
    timed = {"as_of": "2020-01-01T09:00:00Z", "location": "north"}
    timed |= {"create_locations": True, "skip_errors": True}
    assert ok(await send(shop, "sku,qty\nG,3\n", id="timed", **timed), 200)["changed"] == 1
    assert refusal(await send(shop, PLAIN, id="plain", missing="zero")) == (409, "id_reused")
    assert refusal(await shop.http.get("/v1/imports/plain/rows.csv")) == (404, "not_found")
    assert await levels(shop) == before
    await imported(shop, "sku,qty\nZ,1", id="new")
    listed = ok(await shop.http.get("/v1/imports"))["items"]
    assert [(each["id"], each["state"], each["changed"]) for each in listed] == [
        ("plain", "finished", 2),
        ("timed", "finished", 1),
        ("cut", "applying", None),
        ("new", "finished", 1),
    ]


async def test_one_that_it_was_cut_off_in_goes_on_and_is_asked_nothing_new(shop):
    await ship(shop, {"A": 1})
    ok(await shop.reserve("1", {"E": 2}, confirm=True))
    report = await imported(shop, CUT_OFF, id="cut", create_locations=True)
    assert (report["changed"], report["skipped"], report["new_locations"]) == (5, [], ["Oslo"])
    after = {"A": 19, "C": 0, ("D", "Oslo"): 20, "E": 20, "G": 7, ("G", "north"): 3}
    assert await levels(shop) == after
    assert [row[3] for row in await fates(shop, "cut")] == [
        *["changed"] * 3,
        "unchanged",
        "changed",
    ]
    assert ok(await send(shop, CUT_OFF, id="cut", create_locations=True), 200) == report
