import asyncio

import pytest

from inventory.contract.refusals import Unavailable
from tests.support.shop import lines, ok


@pytest.fixture
async def page(admin, shop):
    await shop.location("east", 1)
    await shop.restock({"A": 10})
    return await admin.open("/sku", sku="A")


@pytest.mark.parametrize(
    ("kind", "typed", "levels"),
    [
        ("restock", {"quantity": 5}, {"default": 15}),
        ("adjust", {"delta": -3}, {"default": 7}),
        ("count", {"on_hand": 0}, {"default": 0}),
        ("count", {"on_hand": 4, "location": "east"}, {"default": 10, "east": 4}),
        ("transfer", {"quantity": 4}, {"default": 6, "east": 4}),
    ],
)
async def test_a_double_click_acts_once(admin, shop, page, kind, typed, levels):
    clicks = (admin.send(page, f"/sku/{kind}", reason="Because", **typed) for _ in range(2))
    answers = await asyncio.gather(*clicks)
    assert [each.status for each in answers] == [200, 200]
    assert sorted("not made twice" in each.text for each in answers) == [False, True]
    stock, last = await shop.stock("A"), (await shop.movements())[-1]
    assert {each["location"]: each["on_hand"] for each in stock["locations"]} == levels
    assert (last["kind"], last["reason"], last["actor"][:4]) == (kind, "Because", "key_")


async def test_the_next_page_can_make_the_same_change_again(admin, shop, page):
    await admin.send(await admin.send(page, "/sku/restock", quantity=1), "/sku/restock", quantity=1)
    assert await shop.counts("A") == (12, 0, 12)


async def test_a_used_form_with_other_values_is_a_conflict_until_sent_again(admin, shop, page):
    await admin.send(page, "/sku/restock", quantity=1)
    refused = await admin.send(page, "/sku/restock", quantity=2)
    assert (refused.status, "already sent" in refused.text) == (409, True)
    assert await shop.counts("A") == (11, 0, 11)
    await admin.send(refused, "/sku/restock")
    assert await shop.counts("A") == (13, 0, 13)


async def test_a_form_whose_answer_was_lost_is_safe_to_send_again(admin, shop, page, monkeypatch):
    submit = shop.store.submit

    async def lose_answer(command):
        await submit(command)
        raise Unavailable("Postgres is unavailable")

    with monkeypatch.context() as patch:
        patch.setattr(shop.store, "submit", lose_answer)
        unsure = await admin.send(page, "/sku/restock", quantity=5)
    assert unsure.status == 503
    assert "not made twice" in (await admin.send(unsure, "/sku/restock")).text
    assert await shop.counts("A") == (15, 0, 15)


async def test_a_stale_count_is_a_conflict_that_keeps_what_was_typed(admin, shop, page):
    await shop.adjust("A", -2)
    refused = await admin.send(page, "/sku/count", on_hand=9, reason="Stocktake")
    assert (refused.status, "default now has 8 on hand" in refused.text) == (409, True)
    assert await shop.counts("A") == (8, 0, 8)
    await admin.send(refused, "/sku/count")
    assert await shop.counts("A") == (9, 0, 9)
    assert (await shop.movements())[-1]["reason"] == "Stocktake"


async def test_a_mistyped_count_does_not_hide_that_it_is_stale(admin, shop, page):
    await shop.adjust("A", -2)
    mistyped = await admin.send(page, "/sku/count", on_hand="nine")
    assert (await admin.send(mistyped, "/sku/count", on_hand=9)).status == 409


@pytest.mark.parametrize(
    ("kind", "typed", "message"),
    [
        (
            "restock",
            {"quantity": "0"},
            "Quantity: expected a whole number from 1 to 1,000,000,000.",
        ),
        ("restock", {"quantity": "1.5"}, "Quantity: expected a whole number from 1 to"),
        ("restock", {"quantity": ""}, "Quantity: required."),
        ("restock", {"quantity": "1", "reason": "a\0"}, "Reason: expected text with no NUL"),
        ("adjust", {"delta": "0"}, "Change: zero changes nothing."),
        ("adjust", {"delta": "-11"}, "There is not enough on hand"),
        ("count", {"on_hand": "-1"}, "Counted: expected a whole number from 0 to"),
        ("transfer", {"quantity": "1", "to": "default"}, "To: the same location as From."),
        ("transfer", {"quantity": "11"}, "A (11 requested, 10 available)"),
        ("policy", {"max_per_customer": "x"}, "Max per customer: expected a whole number from"),
        ("policy", {"safety_stock": ""}, "Safety stock: expected a whole number"),
        ("policy", {"part_0": "B", "quantity_0": "0"}, "Quantity of part 1: expected a whole"),
    ],
)
async def test_a_refused_form_names_the_cause_and_keeps_its_values(
    admin, shop, page, kind, typed, message
):
    before = await shop.stock("A")
    refused = await admin.send(page, f"/sku/{kind}", **typed)
    assert refused.status in (400, 409)
    assert message in refused.text
    assert typed.items() <= refused.form(f"/sku/{kind}")[1].items()
    assert await shop.stock("A") == before


async def test_a_policy_form_saves_only_what_was_edited(admin, shop, page):
    await shop.policy("A", backorder_limit=7)
    saved = await admin.send(page, "/sku/policy", safety_stock=2, max_per_customer=3, active=[])
    stock = await shop.stock("A")
    names = "backorder_limit", "safety_stock", "max_per_customer", "active", "tracked"
    assert [stock[name] for name in names] == [7, 2, 3, False, True]
    await admin.send(saved, "/sku/policy", max_per_customer="")
    assert await shop.stock("A") == stock | {"max_per_customer": None}


async def test_a_stale_policy_is_a_conflict_that_shows_the_present_one(admin, shop, page):
    await shop.policy("A", safety_stock=7)
    refused = await admin.send(page, "/sku/policy", safety_stock=2)
    assert (refused.status, "changed “Safety stock”" in refused.text) == (409, True)
    assert refused.form("/sku/policy")[1]["safety_stock"] == "7"
    await admin.send(refused, "/sku/policy", safety_stock=2)
    assert (await shop.stock("A"))["safety_stock"] == 2


async def test_a_kit_is_made_of_its_parts_and_offers_no_restock(admin, shop, page):
    await shop.policy("KIT", active=True)
    kit = await admin.open("/sku", sku="KIT")
    kit = await admin.send(kit, "/sku/policy", part_1="A", quantity_1=2)
    assert (await shop.stock("KIT"))["components"] == lines({"A": 2})
    assert kit.form("/sku/restock") is None


async def test_a_new_sku_is_added_from_the_list(admin, shop):
    page = await admin.open("/stock")
    assert "SKU: required." in (await admin.send(page, "/stock/add", quantity=3)).text
    added = await admin.send(page, "/stock/add", sku=" 007 ", quantity=3)
    assert (added.url.params["sku"], await shop.counts("007")) == ("007", (3, 0, 3))


@pytest.mark.parametrize("paid", [False, True])
async def test_a_release_gives_stock_back_once(admin, shop, page, paid):
    await shop.reserve("#1", {"A": 4}, confirm=paid)
    order = await admin.open("/reservation", order_id="#1")
    assert ("This order is paid" in order.text) == paid
    for _ in range(2):
        released = await admin.send(order, "/reservation/release")
        assert (released.status, released.form("/reservation/release")) == (200, None)
    assert await shop.counts("A") == (10, 0, 10)
    history = [(row[1], row[5]) for row in released.rows if len(row) == 6]
    assert history == [("Released A default", "\N{MINUS SIGN}4"), ("Reserved A default", "+4")]


@pytest.mark.parametrize("meanwhile", ["paid", "amended", "locked"])
async def test_a_stale_page_cannot_release_an_order(admin, shop, page, meanwhile):
    await shop.reserve("o", {"A": 4})
    order = await admin.open("/reservation", order_id="o")
    if meanwhile == "amended":
        ok(await shop.amend("o", {"A": 5}))
    elif meanwhile == "paid":
        ok(await shop.act("o", "confirm"))
    else:
        ok(await shop.act("o", "lock", token="t"))
    refused = await admin.send(order, "/reservation/release")
    assert refused.status == (423 if meanwhile == "locked" else 409)
    assert (await shop.order("o"))["state"] != "released"


async def locations(shop):
    return {each.pop("code"): each for each in ok(await shop.http.get("/v1/locations"))["items"]}


async def test_adding_a_location_never_replaces_one(admin, shop):
    page = await admin.open("/locations")
    for _ in range(2):
        assert (await admin.send(page, "/locations/add", code="x/1", name="Shop")).status == 200
    taken = await admin.send(page, "/locations/add", code="x/1", name="Other")
    assert "Code: another location has it already." in taken.text
    added = {"priority": 1, "name": "Shop", "sellable": True, "explicit_only": False}
    assert (await locations(shop))["x/1"] == added


async def test_editing_a_location_keeps_or_reports_anothers_change(admin, shop):
    await shop.location("east", 1)
    page = await admin.open("/locations", code="east")
    await shop.location("east", 5)
    assert (await admin.send(page, "/locations/edit", priority=2)).status == 409
    await admin.send(page, "/locations/edit", name="East", sellable=[])
    edited = {"priority": 5, "name": "East", "sellable": False, "explicit_only": False}
    assert (await locations(shop))["east"] == edited
