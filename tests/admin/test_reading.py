import re
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from inventory.admin import charts, limits
from inventory.admin.order_counts import PERIODS
from inventory.ledger.stock import trends
from tests.support.shop import ok

MARKUP = "<i>\"'&amp;{{7*7}}</i>"


async def test_the_overview_counts_trouble_and_lists_the_worst_first(admin, shop):
    assert "No stock yet" in (await admin.open("")).text
    await shop.restock({"A-LOW": 3, "B-OUT": 2, "C-SHORT": 5, "FINE": 50})
    await shop.reserve("cart", {"B-OUT": 2})
    await shop.reserve("paid", {"C-SHORT": 5}, confirm=True)
    await shop.adjust("C-SHORT", -1)
    page = await admin.open("")
    totals = re.findall(r"(Low|Out of stock|Short|Open holds|To ship) (\d+) [A-Z]\w+,? ", page.text)
    assert [int(total) for _, total in totals[:5]] == [3, 2, 1, 1, 1]
    assert page.column(0) == ["C-SHORT", "B-OUT", "A-LOW", "cart"]
    assert page.column(1)[:3] == ["Short", "Out", "Low"]
    assert "2 in the last 24 hours" in page.text


async def test_totals_stop_at_their_cap(admin, shop, monkeypatch):
    await shop.restock({f"S{number}": 1 for number in range(1000)})
    assert "Low 1,000 " in (await admin.open("")).text
    await shop.restock({"ONE-MORE": 1})
    assert "Low 1,000+ " in (await admin.open("")).text
    monkeypatch.setattr(limits, "COUNTED_IN_BAR", 2)
    for number in range(9):
        await shop.reserve(f"o{number}", {f"S{number}": 1})
    assert re.search(r"\d\+ in the last 30 days", (await admin.open("", period="month")).text)


async def test_orders_are_counted_when_they_were_made_whatever_became_of_them(shop, clock):
    await shop.restock({"A": 100})
    made, edges = [0, 3, 0, 1, 5, 0], [datetime.fromisoformat(await clock.now(-30))]
    for at, count in enumerate(made):
        for number in range(count):
            await shop.reserve(f"{at}-{number}", {"A": 1}, confirm=number > 1)
        # Changes use up order numbers, and move orders from one state's index range to another's.
        await shop.act(f"{at}-0", "release")
        await shop.act("1-2", "fulfilments", id="parcel")
        edges.append(datetime.fromisoformat(await clock.now(30)))
        await clock.advance(60)
    ledger = shop.service.ledger
    assert await trends.orders_between(ledger, shop.id, edges, 100) == made
    assert await trends.orders_between(ledger, shop.id, edges[2:5], 100) == made[2:4]
    assert await trends.orders_between(ledger, shop.id, edges, 2) == [0, 2, 0, 1, 2, 0]


async def test_the_chart_keeps_up_though_past_bars_are_remembered(admin, shop, clock):
    await shop.restock({"A": 100})
    for number in range(1, 5):
        await shop.reserve(f"o{number}", {"A": 1})
        assert f"Orders {number} in the last hour" in (await admin.open("", period="hour")).text
        await clock.advance(200 if number % 2 else 0)
    await clock.advance(3700)
    assert "Orders 0 in the last hour" in (await admin.open("", period="hour")).text


def test_bars_follow_the_browsers_clock_when_it_changes():
    now = datetime(2026, 10, 25, 12, 20, tzinfo=ZoneInfo("Europe/London"))
    hours, days = PERIODS["day"].edges(now), PERIODS["month"].edges(now)
    assert {end - start for start, end in pairwise(hours)} == {timedelta(hours=1)}
    assert hours[-2] == datetime(2026, 10, 25, 12, tzinfo=UTC)
    assert {day.astimezone(now.tzinfo).hour for day in days} == {0}
    assert days[-1] - days[-2] == timedelta(hours=25)


@pytest.mark.parametrize(
    ("zone", "shown"), [("Asia/Kolkata", "Asia/Kolkata"), ("Asia", "UTC"), ("../x", "UTC")]
)
async def test_times_are_in_the_browsers_zone_if_it_is_one(admin, zone, shown):
    admin.http.cookies.set("inventory_zone", zone)
    assert f"Times are in {shown}." in (await admin.open("")).text


async def test_the_plot_works_back_from_the_present_level(shop, clock):
    await shop.location("east", 1)
    await shop.policy("A", backorder_limit=5)
    for step in (
        shop.restock({"A": 10}),
        shop.transfer("default", "east", {"A": 4}),
        shop.reserve("o", {"A": 12}),
        shop.restock({"A": 5, "B": 9}),
        shop.act("o", "release"),
    ):
        await step
        await clock.advance(1)
    readings = await trends.levels(shop.service.ledger, shop.id, "A", 100)
    levels = [(each.on_hand, each.reserved) for each in readings]
    assert list(dict.fromkeys(levels)) == [(10, 0), (10, 12), (15, 12), (15, 0)]
    assert await trends.levels(shop.service.ledger, shop.id, "A", 1) == readings[-1:]


def test_marks_are_drawn_to_the_scale_of_the_grid():
    bars = charts.bar_chart(list("abcd"), [0, 750, 1500, 2900])
    assert [line.text for line in bars.grid] == ["0", "1k", "2k", "3k"]
    assert [bar.height for bar in bars.bars] == [0, 25, 50, 96.67]
    start, hour = datetime(2027, 1, 1, tzinfo=UTC), timedelta(hours=1)
    readings = [trends.Reading(start, 20, 0), trends.Reading(start + 52 * hour, 10, 5)]
    lines = charts.level_chart(readings, start + 100 * hour).lines
    assert lines == ("M0 0.0H50.0V50.0H100", "M0 100.0H50.0V75.0H100")


async def every_row(admin, path, **query):
    page = await admin.open(path, **query)
    found = page.column(0)
    while href := page.link(rel="next"):
        page = await admin.follow(href)
        found += page.column(0)
    return found


async def test_stock_is_searched_filtered_and_paged(admin, shop):
    tees = [f"TEE-{number:03}" for number in range(120)]
    await shop.location("east", 1)
    await shop.restock(dict.fromkeys(tees, 20) | {"MUG": 2, "STEEL": 20})
    await shop.restock_at("east", {"TEE-007": 1})
    assert await every_row(admin, "/stock", q=" tee") == ["STEEL", *tees]
    assert await every_row(admin, "/stock", low=1) == ["MUG"]
    assert await every_row(admin, "/stock", q="0", location="east") == ["TEE-007"]
    assert "No SKU matches" in (await admin.open("/stock", q="%")).text


async def test_a_large_store_is_searched_by_how_skus_start_and_says_so(admin, shop, monkeypatch):
    monkeypatch.setattr(limits, "SCANNED_SKUS", 10)
    tees = [f"{start}-{number:02}" for start in ("TEE", "tee") for number in range(40)]
    await shop.restock(dict.fromkeys([*tees, "STEEL", "TEF"], 20))
    assert await every_row(admin, "/stock", q="tee") == tees
    assert (await admin.open("/stock", q="tee")).link(href="/admin/stock?anywhere=1&q=tee")
    assert await every_row(admin, "/stock", q="tee", anywhere=1) == ["STEEL", *tees]


async def test_a_sku_shows_the_orders_that_hold_it_kits_too(admin, shop):
    await shop.restock({"A": 20})
    await shop.kit("KIT", {"A": 3})
    await shop.reserve("cart", {"A": 1, "KIT": 2})
    await shop.reserve("paid", {"A": 4}, confirm=True, customer_id="c1")
    ok(await shop.act("paid", "fulfilments", id="p", lines=[{"sku": "A", "quantity": 1}]))
    await shop.reserve("gone", {"A": 1})
    await shop.act("gone", "release")
    page = await admin.open("/sku", sku="A")
    assert ["default", "19", "10", "9"] in page.rows
    assert [row for row in page.rows if len(row) == 5] == [
        ["cart", "Held", "—", "in 15 min", "7"],
        ["paid", "Confirmed", "c1", "—", "3"],
    ]
    restocks = await admin.open("/sku", sku="A", kind="restock")
    assert restocks.column(5) == ["—"]


async def test_reservations_are_found_by_order_customer_sku_and_state(admin, shop):
    await shop.restock({"A": 9, "B": 9})
    await shop.reserve("1", {"A": 1}, customer_id="c1")
    await shop.reserve("2", {"B": 1}, confirm=True)
    for query, found in [
        ({}, ["2", "1"]),
        ({"customer_id": "c1", "order_id": ""}, ["1"]),
        ({"sku": "B"}, ["2"]),
        ({"state": "held"}, ["1"]),
        ({"order_id": "3"}, []),
    ]:
        assert await every_row(admin, "/reservations", **query) == found
    assert (await admin.open("/reservations", order_id="2")).url.path == "/admin/reservation"


@pytest.mark.parametrize("name", [MARKUP, "..", "A/B 10%+#?é", "null"])
async def test_users_text_stays_text_and_its_links_work(admin, shop, name):
    await shop.sql(
        "UPDATE inventory.api_keys SET name = '<i>till</i>' WHERE store_id = {id}",
    )
    form = await admin.open("/locations")
    pages = [await admin.send(form, "/locations/add", code=name, name=name)]
    typed = {"sku": name, "quantity": 3, "location": name, "reason": name}
    pages.append(await admin.send(await admin.open("/stock"), "/stock/add", **typed))
    pages.append(await admin.send(pages[-1], "/sku/transfer", quantity=9, reason=name))
    pages.append(await admin.send(pages[-1], "/sku/count", on_hand=4))
    ok(await shop.reserve(name, {name: 1}, customer_id=name))
    for path in ("", "/stock", "/reservations"):
        pages.append(await admin.open(path, q=name, done=MARKUP))
        pages.append(await admin.follow(pages[-1].link(**{"class": "id"})))
    assert [page.status for page in pages] == [200, 200, 409] + [200] * 7
    for page in pages:
        assert name in page.text
        assert "i" not in [tag for tag, _ in page.tags]


@pytest.mark.parametrize(
    "address",
    [
        "?period=year",
        "/stock?after=zz",
        "/stock?q=%00",
        "/stock?q=%ff",
        "/stock?low=maybe",
        "/sku",
        "/sku?sku=%00",
        "/reservations?state=lost",
        "/reservations?after=-1",
        "/reservations?order_id=%00",
    ],
)
async def test_a_mangled_address_is_refused_with_its_cause(admin, address):
    page = await admin.follow(f"/admin{address}")
    assert page.status == 400
    assert re.search(r"Bad Request \w[\w ]*: \w", page.text)


@pytest.mark.parametrize("closed", [{"sellable": False}, {"explicit_only": True}])
async def test_pages_open_when_no_location_serves_every_order(admin, shop, closed):
    await shop.restock({"A": 3})
    await shop.location("default", 0, **closed)
    await shop.location("cage", -1, sellable=False)
    for path, query in ("/stock", {}), ("/sku", {"sku": "A"}), ("/import", {}), ("", {}):
        assert (await admin.open(path, **query)).status == 200
    _, fields = (await admin.open("/stock")).form("/stock/add")
    assert fields["location"] == ("default" if "explicit_only" in closed else "cage")
