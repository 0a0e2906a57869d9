import io

import openpyxl
import pytest

from inventory.contract import limits
from tests.sheets.files import by_row, csv_of, export, imported, levels, rows_of, ship
from tests.support.shop import Shop, ok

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
    content, before, head = await export(shop, kind), await levels(shop), await shop.head()
    report = await imported(shop, content)
    assert (report["rows"], report["changed"], report["skipped"]) == (len(AWKWARD) + 2, 0, [])
    assert (await shop.head()).seq == head.seq

    empty = await Shop.open(shop.service, shop.app)
    await imported(empty, content, create_locations=True)
    assert await levels(empty) == before | {"BARE": 0}


async def test_an_edited_export_keeps_the_sales_made_since(shop):
    await shop.restock(dict.fromkeys("ABC", 10))
    ok(await shop.reserve("1", {"A": 2}))
    rows = rows_of(await export(shop))
    assert rows[:2] == [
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
