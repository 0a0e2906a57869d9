from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.async_api import expect

from tests.sheets.files import edited, export, levels, rows_of, ship
from tests.support.shop import ok


async def preview(page, content, encoding="utf-8"):
    file = {"name": "stock.csv", "mimeType": "text/csv", "buffer": content.encode(encoding)}
    await page.get_by_label("File", exact=True).set_input_files(file)
    await page.get_by_role("button", name="Preview").click()


async def test_an_import_changes_nothing_until_its_preview_is_applied(page, shop):
    await shop.restock({"A": 3})
    await page.goto("/admin/import")
    await preview(page, "sku,on_hand\nA,12\n<b>B</b>,4\n")
    rows = ["2 A default 3 12 +9", "3 <b>B</b> default New 4 +4"]
    await expect(page.locator("#changes tbody tr")).to_have_text(rows, use_inner_text=True)
    assert await shop.counts("A") == (3, 0, 3)
    await page.get_by_role("button", name="Apply 2 changes").dblclick()
    await expect(page.locator("#outcome")).to_contain_text("Imported")
    assert await shop.counts("A") == (12, 0, 12)


async def test_errors_name_their_rows_and_another_choice_needs_another_preview(page, shop):
    await page.goto("/admin/import")
    await preview(page, "sku,on_hand\nA,10.55\nB,4\n")
    await expect(page.locator("#errors tbody td").first).to_have_text("2")
    await expect(page.get_by_role("button", name="Apply")).to_have_count(0)
    await page.get_by_label("Skip rows with errors").check()
    await expect(page.locator("#errors")).to_have_count(0)
    await page.get_by_role("button", name="Preview").click()
    await page.get_by_role("button", name="Apply 1 change").click()
    await expect(page.locator("#outcome")).to_contain_text("Imported")
    assert await shop.counts("B") == (4, 0, 4)


async def test_an_import_that_was_cut_off_goes_on_and_shows_its_progress(page, shop):
    await page.goto("/admin/import")
    await preview(page, "sku,on_hand\n" + "".join(f"S{n},5\n" for n in range(900)))
    apply = page.get_by_role("button", name="Apply 900 changes")
    await apply.wait_for()
    await page.context.set_offline(True)
    await apply.click()
    await expect(page.get_by_role("alert")).to_contain_text("connection")
    await page.context.set_offline(False)
    # Commits wait for this lock, which keeps the import under way until its progress has shown.
    async with shop.service.ledger.transaction(seconds=None) as held:
        await held.exec_driver_sql("LOCK inventory.levels IN SHARE MODE")
        await apply.click()
        await expect(page.locator("#progress")).to_contain_text("0 of 900 rows")
    await expect(page.locator("#outcome")).to_contain_text("Imported")
    assert await shop.counts("S899") == (5, 0, 5)


async def test_each_doubt_about_a_file_can_be_answered_on_the_page(page, shop):
    await shop.restock({"THÉ": 5, "GONE": 1})
    ok(await shop.reserve("1", {"THÉ": 2}, confirm=True))
    await page.goto("/admin/import")
    await preview(page, "Artikel;Frei\nTHÉ;7\n", "cp1252")
    await page.get_by_label("SKU column").select_option("Artikel")
    await page.get_by_label("Quantity column").select_option("Frei")
    await page.get_by_role("button", name="Preview").click()
    await expect(page.locator("#errors")).to_contain_text("encoding")
    await page.get_by_label("Encoding").fill("windows-1252")
    await page.get_by_label("The quantities are").select_option("available")
    await page.get_by_label("Set what it leaves out to zero").check()
    await page.get_by_role("button", name="Preview").click()
    await page.get_by_role("button", name="Apply 2 changes").click()
    await expect(page.locator("#outcome")).to_contain_text("Imported")
    assert await levels(shop) == {"THÉ": 9, "GONE": 0}


async def edited_between_two_shipments(shop):
    """100, less 3, is exported. The file says 95, and one more has left since."""
    await shop.restock({"A": 100})
    await ship(shop, {"A": 3})
    content = edited(await export(shop), A={"on_hand": 95})
    await ship(shop, {"A": 1})
    return content


@pytest.mark.parametrize(("choice", "on_hand"), [("True at the export", 94), ("True now", 95)])
async def test_a_conflict_is_settled_by_saying_when_the_figures_were_true(
    page, shop, choice, on_hand
):
    content = await edited_between_two_shipments(shop)
    await page.goto("/admin/import")
    await preview(page, content.decode())
    await page.get_by_role("button", name=choice).click()
    await page.get_by_role("button", name="Apply 1 change").click()
    await expect(page.locator("#outcome .good")).to_contain_text("Imported")
    assert await levels(shop) == {"A": on_hand}


async def test_a_conflict_that_is_skipped_is_no_success_and_can_still_be_settled(page, shop):
    content = await edited_between_two_shipments(shop)
    await page.goto("/admin/import")
    await preview(page, content.decode())
    await page.get_by_role("button", name="skip the conflicts").click()
    await expect(page.locator("#outcome .warn")).to_contain_text("Not applied: 1")
    await page.get_by_role("button", name="True at the export").click()
    await page.get_by_role("button", name="Apply 1 change").click()
    await expect(page.locator("#outcome .good")).to_contain_text("Imported")
    assert await levels(shop) == {"A": 94}


async def test_counted_at_the_minute_of_an_export_means_that_export(page, shop):
    content = await edited_between_two_shipments(shop)
    header, row = rows_of(content)
    exported = datetime.fromisoformat(row[header.index("exported_at")])
    await page.goto("/admin/import")
    typed = f"{exported.astimezone(ZoneInfo('Asia/Tokyo')):%Y-%m-%dT%H:%M}"
    await page.get_by_label("Counted at").fill(typed)
    await preview(page, content.decode())
    await page.get_by_role("button", name="Apply 1 change").click()
    await expect(page.locator("#outcome .good")).to_contain_text("Imported")
    assert await levels(shop) == {"A": 94}
