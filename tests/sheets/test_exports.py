import io

import openpyxl
import pytest

from inventory.contract import limits
from inventory.contract.requests import Adjust, AdjustLine
from inventory.sheets import exports
from inventory.writes import stock_commands
from tests.sheets.files import (
    by_row,
    csv_of,
    edited,
    errors_of,
    export,
    imported,
    levels,
    rows_of,
    send,
    ship,
)
from tests.support.shop import Shop, ok
from tests.support.steps import decide_only

AWKWARD = ["=1+1", "+1", "-A", "@B", "'=1+1", "'007", "007", "7", 'a,"b";c', "<&>", "É", "Total"]
AWKWARD += ["1.5E+10", "#N/A", '="x"', "_x0041_", "\uffff", "sku", "=" + "x" * 254]


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
async def test_an_export_imports_with_no_change_and_fills_an_empty_store(shop, kind, monkeypatch):
    monkeypatch.setattr(limits, "EXPORT_SKUS", 1)
    await shop.location("=Oslo", 1)
    await shop.restock({sku: at + 1 for at, sku in enumerate(AWKWARD)})
    await shop.restock_at("=Oslo", {"7": 1200})
    await shop.kit("KIT", {"7": 1})
    ok(await shop.policy("BARE", safety_stock=1))
    names = {"7": "=A1 \x07\r\n<é>", "É": "1.5E+10"}
    for sku, name in names.items():
        ok(await shop.policy(sku, name=name, low_stock_threshold=2))
    content, before, head = await export(shop, kind), await levels(shop), await shop.head()
    report = await imported(shop, content)
    assert (report["rows"], report["changed"], report["skipped"]) == (len(AWKWARD) + 2, 0, [])
    assert (await shop.head()).seq == head.seq

    empty = await Shop.open(shop.service, shop.app)
    await imported(empty, content, create_locations=True)
    assert await levels(empty) == before | {"BARE": 0}
    for sku, name in names.items():
        stock = await empty.stock(sku)
        assert (stock["name"], stock["low_stock_threshold"]) == (name, 2)


async def test_an_edited_export_keeps_the_sales_made_since(shop):
    await shop.restock(dict.fromkeys("ABC", 10))
    ok(await shop.reserve("1", {"A": 2}))
    rows = rows_of(await export(shop))
    assert [row[:5] for row in rows[:2]] == [
        ["sku", "location", "on_hand", "reserved", "expected_on_hand"],
        ["A", "default", "10", "2", "10"],
    ]
    await ship(shop, {"A": 1, "B": 1})
    rows[2][2] = rows[3][2] = "30"
    report = await imported(shop, csv_of([*rows, ["NEW", "default", "5"]]))
    assert await levels(shop) == {"A": 9, "B": 9, "C": 30, "NEW": 5}
    assert (report["changed"], list(by_row(report["skipped"]))) == (2, [3])


async def test_no_export_holds_a_formula(shop):
    await shop.restock(dict.fromkeys(["=1+1", "007"], 1))
    assert [row[0] for row in rows_of(await export(shop))] == ["sku", "007", "'=1+1"]
    sheet = openpyxl.load_workbook(io.BytesIO(await export(shop, "xlsx"))).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [
        ("007", "s"),
        ("=1+1", "s"),
    ]
    assert sheet["C2"].value == 1


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
async def test_an_empty_stores_export_imports_too(shop, kind):
    assert (await imported(shop, await export(shop, kind)))["rows"] == 0


async def test_an_edit_that_was_true_at_the_export_gains_what_has_moved_since(shop):
    await shop.restock({"A": 100, "B": 5, "C": 5})
    await ship(shop, {"A": 3})
    content = edited(await export(shop), A={"on_hand": 95}, C={"on_hand": 1})
    await ship(shop, {"A": 1, "B": 1})
    ok(await shop.count("C", 7, expected_on_hand=5))
    await shop.restock({"LATER": 2})
    assert ok(await send(shop, content, dry_run=True, missing="zero"))["conflict_count"] == 3
    report = await imported(shop, content + b"NEW,default,3", as_of="export", missing="zero")
    assert await levels(shop) == {"A": 94, "B": 4, "C": 7, "LATER": 2, "NEW": 3}
    assert "later count" in by_row(report["skipped"])[4]


async def test_the_time_of_an_export_is_never_guessed(shop):
    await shop.restock({"A": 5})
    assert "`exported_at`" in (await errors_of(shop, "sku,qty\nA,1", as_of="export"))[1]
    for written in "", "04/01/2027 10:00", "2999-01-01T10:00:00Z":
        content = edited(await export(shop), A={"on_hand": 1, "exported_at": written})
        assert "export" in (await errors_of(shop, content, as_of="export"))[2]


async def test_an_export_is_one_moment_though_stock_moves_while_it_is_read(shop, monkeypatch):
    monkeypatch.setattr(limits, "EXPORT_SKUS", 1)
    await shop.restock(dict.fromkeys("ABC", 10))
    uncommitted = Adjust("1", [AdjustLine("A", -1), AdjustLine("C", -1)])
    await decide_only(shop, stock_commands.adjust(uncommitted, "test"))
    parts = exports.as_csv(shop.store)
    content = await anext(parts) + await anext(parts)
    await ship(shop, dict.fromkeys("ABC", 2))
    content += b"".join([part async for part in parts])
    assert [row[2] for row in rows_of(content)[1:]] == ["10"] * 3
    found_five_more = {sku: {"on_hand": 15} for sku in "ABC"}
    await imported(shop, edited(content, **found_five_more), as_of="export")
    assert await levels(shop) == {"A": 12, "B": 13, "C": 12}


async def test_an_export_sets_the_names_and_thresholds_that_were_edited_and_no_others(shop):
    await shop.location("north", 1)
    await shop.restock(dict.fromkeys("ABCD", 20))
    await shop.restock_at("north", {"A": 1})
    ok(await shop.policy("D", name=" Old "))
    edits = {"A": {"name": "Jug", "low_stock_threshold": 30}, "C": {"name": "Mine"}}
    content = edited(await export(shop), **edits, D={"name": "", "low_stock_threshold": ""})
    for sku in "BC":
        ok(await shop.policy(sku, name="Theirs", low_stock_threshold=3))
    preview = ok(await send(shop, content, dry_run=True))
    assert [each["after"] for each in preview["detail_changes"]] == ["Jug", 30, None]
    report = await imported(shop, content)
    assert (report["changed"], report["details_changed"]) == (0, 3)
    assert "`name` of 'C' has been changed" in by_row(report["skipped"])[5]
    stocks = [await shop.stock(sku) for sku in "ABCD"]
    assert [(each["name"], each["low_stock_threshold"]) for each in stocks] == [
        ("Jug", 30),
        ("Theirs", 3),
        ("Theirs", 3),
        (None, 10),
    ]
    assert await shop.alerts() == [("stock.low", "A", 21)]


async def test_only_our_layout_sets_names_and_its_rows_must_agree(shop):
    await imported(shop, "sku,name,on_hand,low_stock_threshold\nA,Thé,4,0")
    await imported(shop, "sku,name,on_hand\nA,,5")
    await imported(shop, "SKU,Name,Stock\nA,Other,6")
    stock = await shop.stock("A")
    assert (stock["name"], stock["low_stock_threshold"], stock["on_hand"]) == ("Thé", 0, 6)
    content = "sku,location,name,on_hand\nA,default,X,1\nA,north,Y,1"
    errors = await errors_of(shop, content, create_locations=True)
    assert "disagree about the `name` of 'A'" in errors[3]


async def test_skus_that_a_spreadsheet_has_damaged_do_not_become_new_ones(shop):
    await shop.restock({"0042": 3, "THÉ": 2})
    damaged = (await export(shop)).decode("cp1252").replace("0042,", "42,", 1)
    errors = await errors_of(shop, damaged)
    assert ("SKU '0042'" in errors[2], "SKU 'THÉ'" in errors[3]) == (True, True)
    assert (await imported(shop, damaged, skip_errors=True, missing="zero"))["changed"] == 0
    assert (await imported(shop, "sku,qty\n42,1"))["changed"] == 1
