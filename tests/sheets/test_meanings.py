"""What a file means, where that depends on how the store stands."""

import pytest

from inventory.contract import requests
from inventory.sheets.cells import folded
from inventory.writes import commands
from tests.sheets.files import (
    by_row,
    edited,
    errors_of,
    export,
    fates,
    imported,
    levels,
    send,
    ship,
)
from tests.support.shop import lines, ok, refusal
from tests.support.steps import decide_only

WIDE = "Handle,Option1 Name,Option1 Value,SKU,default\nh,Size,S,A,"


async def test_a_row_with_no_location_does_not_double_stock_that_is_kept_elsewhere(shop):
    await shop.location("north", 1)
    await shop.restock({"MOVED": 4, "BOTH": 1})
    await shop.restock_at("north", {"A": 4, "BOTH": 1})
    ok(await shop.transfer("default", "north", {"MOVED": 4}))
    content = "sku,qty\nA,4\nMOVED,4\nBOTH,2\nNEW,1"
    errors = await errors_of(shop, content)
    assert (list(errors), "'A' is stocked at 'north'" in errors[2]) == ([2, 3], True)
    assert "`location`" in errors[2]
    assert (await imported(shop, content, location="default"))["changed"] == 4


@pytest.mark.parametrize(
    "start",
    [
        "sku,available\nA,",
        WIDE,
        "Variant SKU,Variant Inventory Qty\nA,",
        "SKU,In stock?,Stock\nA,1,",
        "seller-sku,quantity\nA,",
        "sku,asin,quantity\nA,B01,",
    ],
)
async def test_an_available_figure_is_asked_about_once_units_are_reserved(shop, start):
    await shop.restock({"A": 9})
    assert (await imported(shop, start + "5"))["warnings"] == []
    ok(await shop.reserve("1", {"A": 2}, confirm=True))
    assert "`quantity_is`" in (await errors_of(shop, start + "3"))[2]
    await imported(shop, start + "3", quantity_is="available")
    assert await shop.counts("A") == (5, 2, 3)
    await imported(shop, start + "3", quantity_is="on_hand")
    assert await shop.counts("A") == (3, 2, 1)


async def test_available_gains_the_paid_units_at_that_level_before_it_stops_at_zero(shop):
    await shop.location("north", 1)
    await shop.restock({"A": 20, "B": 5})
    await shop.restock_at("north", {"A": 5})
    await shop.kit("KIT", {"A": 2})
    ok(await shop.reserve("unpaid", {"A": 1}))
    ok(await shop.reserve("north", {"A": 1}, confirm=True, locations=["north"]))
    ok(await shop.reserve("paid", {"KIT": 2, "A": 3, "B": 1}, confirm=True))
    ok(await shop.act("paid", "fulfilments", id="1", lines=lines({"A": 1})))
    report = await imported(shop, "sku,qty\nA,-2\nB,-3", quantity_is="available")
    assert await levels(shop) == {"A": 4, "B": 0, ("A", "north"): 5}
    assert list(by_row(report["warnings"])) == [3]


async def test_available_goes_by_the_orders_as_they_stood_at_the_counts_time(shop, clock):
    await shop.restock({"A": 50})
    for order_id, units in ("shipped", 1), ("cancelled", 2), ("open", 4):
        ok(await shop.reserve(order_id, {"A": units}, confirm=True))
    ok(await shop.reserve("paid later", {"A": 8}))
    await clock.advance(2)
    taken = await clock.now(-1)
    ok(await shop.act("shipped", "fulfilments", id="1"))
    ok(await shop.act("cancelled", "release", if_state="confirmed"))
    ok(await shop.act("paid later", "confirm"))
    ok(await shop.reserve("later", {"A": 16}, confirm=True))
    await imported(shop, "sku,available\nA,100", quantity_is="available", as_of=taken)
    assert await levels(shop) == {"A": 100 + 7 - 1}


async def test_available_is_asked_about_if_units_were_reserved_at_its_time(shop, clock):
    await shop.restock({"A": 5})
    ok(await shop.reserve("1", {"A": 1}, confirm=True))
    await clock.advance(2)
    ok(await shop.act("1", "fulfilments", id="1"))
    assert await errors_of(shop, "sku,available\nA,4", as_of=await clock.now(-1))


async def test_available_counts_a_payment_that_is_not_yet_committed(shop):
    await shop.restock({"A": 1})
    ok(await shop.reserve("1", {"A": 1}))
    await decide_only(shop, commands.confirm("1", requests.Confirm(), "test"))
    await imported(shop, "sku,available\nA,0", quantity_is="available")
    assert await shop.counts("A") == (1, 1, 0)


@pytest.mark.parametrize("notice_is_first", [True, False])
async def test_late_news_of_a_parcel_agrees_with_an_available_figure(shop, clock, notice_is_first):
    await shop.restock({"A": 3})
    ok(await shop.reserve("1", {"A": 1}, confirm=True))
    await clock.advance(3)
    left, taken = await clock.now(-2), await clock.now(-1)
    if notice_is_first:
        ok(await shop.act("1", "fulfilments", id="1", shipped_at=left))
    await imported(shop, "sku,available\nA,2", quantity_is="available", as_of=taken)
    ok(await shop.act("1", "fulfilments", id="1", shipped_at=left))
    assert await shop.counts("A") == (2, 0, 2)


async def test_what_is_received_is_summed_and_added_once(shop):
    await shop.restock({"A": 10})
    await shop.kit("KIT", {"A": 1})
    content, options = "sku,qty\nA,2\nN,1\nA,2\nKIT,1", {"id": "1", "quantity_is": "received"}
    preview = ok(await send(shop, content, dry_run=True, **options))
    assert [(each["before"], each["after"]) for each in preview["changes"]] == [(10, 14), (None, 1)]
    report = await imported(shop, content, **options)
    assert ok(await send(shop, content, **options), 200) == report
    assert (await levels(shop), list(by_row(report["skipped"]))) == ({"A": 14, "N": 1}, [5])
    assert (await shop.movements())[-1]["kind"] == "restock"
    assert "'A': -1" in (await errors_of(shop, "sku,qty\nA,-1", quantity_is="received"))[2]


async def test_an_exported_row_is_a_count_only_without_its_expected_figure(shop, clock):
    await shop.restock({"LEFT": 5, "AGREED": 5})
    await clock.advance(120)
    content = edited(await export(shop), AGREED={"expected_on_hand": ""})
    await imported(shop, content, as_of=await clock.now(-10))
    late = {"quantity_is": "received", "as_of": await clock.now(-60)}
    await imported(shop, "sku,qty\nLEFT,2\nAGREED,2", **late)
    assert await levels(shop) == {"LEFT": 7, "AGREED": 5}


async def test_a_delivery_from_before_a_count_is_not_counted_twice(shop, clock):
    await clock.advance(2)
    await imported(shop, "sku,qty\nA,10")
    late = {"quantity_is": "received", "as_of": await clock.now(-60)}
    assert (await imported(shop, "sku,qty\nA,6\nB,6", **late))["warning_count"] == 1
    assert await levels(shop) == {"A": 10, "B": 6}


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"quantity_is": "received", "missing": "zero"}, "missing"),
        ({"quantity_is": "received", "as_of": "export"}, "as_of"),
        *[({"as_of": each}, "as_of") for each in ("May", "2020-01-01T10:00:00", "")],
        *[({"encoding": each}, "encoding") for each in ("klingon", "base64")],
    ],
)
async def test_options_that_do_not_fit_are_refused(shop, options, field):
    response = await send(shop, "sku,qty\nA,1", **options)
    assert (*refusal(response), response.json()["field"]) == (400, "invalid_request", field)


async def test_a_sku_that_looks_like_another_is_an_error_that_names_it(shop):
    known = ["CUP-2", "THÉ-2", "ЧАЙ 2", "Straße"]
    await shop.restock(dict.fromkeys(known, 1))
    twins = ["cup-2", "the\u0301-2\u200b", "чай\xa02", "\ufeffSTRASSE"]
    response = await send(shop, "sku,qty\n" + "".join(f"{sku},4\n" for sku in twins))
    for error, sku, twin in zip(response.json()["errors"], known, twins, strict=True):
        assert (error["sku"], repr(sku) in error["message"]) == (twin, True)
    assert [each["use"] for each in response.json()["columns"]] == ["sku", "quantity"]
    assert list(await errors_of(shop, "sku,qty\nnew,1\nTHE-2,1\nNEW,1")) == [2, 4]
    await shop.restock({"cup-2": 1})
    assert (await imported(shop, "sku,qty\ncup-2,2\nCUP-2,3"))["changed"] == 2


async def test_nothing_new_is_created_that_nobody_could_type(shop):
    flawed = ["THE\u0301", "A\u200b", "B\u200d", "C\xa0D", "CAFÃ‰"]
    plain = ["PÂTÉ®", "ЧАЙ", "\u2764\ufe0f"]
    content = "sku,qty\n" + "".join(f"{sku},4\n" for sku in flawed + plain)
    assert list(await errors_of(shop, content)) == [2, 3, 4, 5, 6]
    await shop.restock(dict.fromkeys(flawed, 1))
    assert (await imported(shop, content))["changed"] == 8
    content, options = (
        "sku,location,qty\nY,Ko\u0308ln,1\nZ,Bo\u200bnn,1",
        {"create_locations": True},
    )
    report = await imported(shop, content, skip_errors=True, **options)
    assert (report["new_locations"], list(by_row(report["errors"]))) == (["Köln"], [3])


async def test_the_ledger_and_the_check_agree_on_what_looks_alike(shop):
    codes = [
        *range(0xA0, 0x345),
        *range(0x346, 0x587),
        *range(0x1EA0, 0x1F00),
        *range(0x2000, 0x2028),
    ]
    skus = [f"x{chr(code)}x" for code in (*codes, 0xFE0F, 0xE0041) if code != 0x149]
    skus += [letters.ljust(length, "x") for letters in ("ÉЖẞ", "É\u200b") for length in (48, 49)]
    await shop.restock(dict.fromkeys(skus, 1))
    kept = await shop.sql("SELECT sku, likeness FROM inventory.skus WHERE store_id = {id}")
    assert dict(kept) == {sku: folded(sku) for sku in skus}


async def test_a_whole_snapshot_zeroes_what_it_omits_at_its_own_locations(shop):
    await shop.location("north", 1)
    skus = ["KEPT", "GONE", "BLANK", "BAD", "TWIN", "LOST", "WIDE"]
    await shop.restock(dict.fromkeys(skus, 1))
    await shop.restock_at("north", dict.fromkeys(skus, 5))
    rows = "KEPT,north,6\nBLANK,north,\nBAD,north,1.5\ntwin,north,1\nLOST,nort,1\nWIDE,north,1,2"
    content = f"sku,location,qty\n{rows}\nNEW,,"
    options = {"missing": "zero", "skip_errors": True}
    before = await levels(shop)
    preview = ok(await send(shop, content, dry_run=True, **options))
    omitted = {"row": None, "sku": "GONE", "location": "north", "before": 5, "after": 0}
    assert (preview["changed"], preview["changes"][0]) == (2, omitted)
    await imported(shop, content, id="1", **options)
    assert await levels(shop) == before | {("KEPT", "north"): 6, ("GONE", "north"): 0}
    assert (await fates(shop, "1"))[-1] == ["", "GONE", "north", "changed", "5", "0", ""]
    hidden = await errors_of(shop, "sku,qty\n5.01E+12,1\nKEPT,1", **options)
    assert "cannot be skipped" in hidden[2]


async def test_a_whole_snapshot_as_of_a_time_keeps_what_has_arrived_since(shop, clock):
    await shop.restock({"A": 5, "GONE": 5})
    await clock.advance(2)
    await shop.restock({"GONE": 2, "NEW": 3})
    await ship(shop, {"A": 1})
    await imported(shop, "sku,qty\nA,5", missing="zero", as_of=await clock.now(-1))
    assert await levels(shop) == {"A": 4, "GONE": 2, "NEW": 3}
