from urllib.parse import parse_qsl

import pytest

from tests.admin.pages import Page
from tests.sheets.files import edited, export, ship


@pytest.fixture
async def send(admin):
    _, form = (await admin.open("/import")).form("/sign-out")

    async def send(content, **query):
        options = {
            "content": content,
            "params": query,
            "headers": {"x-csrf-token": form["csrf_token"]},
        }
        return Page(await admin.http.post("/admin/import/file", **options))

    return send


def id_to_apply(preview):
    return next((given["data-apply"] for _, given in preview.tags if "data-apply" in given), None)


def choices(page):
    """What each button that previews again sends."""
    return [given["data-preview"] for _, given in page.tags if "data-preview" in given]


async def previewed(send, file, **query):
    """Gives a function that presses Apply."""
    [step] = [
        given["data-with"]
        for _, given in (await send(file, dry_run=True, **query)).tags
        if "data-with" in given
    ]
    return lambda: send(file, **query | dict(parse_qsl(step)))


async def test_a_preview_changes_nothing_and_is_applied_once(admin, shop, send):
    await shop.restock({"A": 3})
    file = "sku,on_hand\nA,12\n<i>B</i>,4\nC,\n"
    preview = await send(file, dry_run=True, as_of="")
    assert ["2", "A", "default", "3", "12", "+9"] in preview.rows
    assert ["3", "<i>B</i>", "default", "New", "4", "+4"] in preview.rows
    assert "Skipped 1" in preview.text
    assert await shop.counts("A") == (3, 0, 3)

    named = {"id": id_to_apply(preview)}
    assert (await admin.http.get("/admin/import/progress", params=named)).json() is None
    assert "Imported 3 rows, with 2 changes." in (await send(file, **named)).text
    await shop.adjust("A", -1)
    assert "Imported" in (await send(file, **named)).text
    assert await shop.counts("A") == (11, 0, 11)
    progress = await admin.http.get("/admin/import/progress", params=named)
    assert progress.json() == {"done": 3, "total": 3}
    assert id_to_apply(await send(file, dry_run=True)) != named["id"]


async def test_a_file_with_errors_lists_them_and_cannot_be_applied(send):
    refused = await send("sku,on_hand\nA,10.55\nB,1\nC,many\n", dry_run=True)
    assert (refused.status, refused.column(0)[:2], id_to_apply(refused)) == (400, ["2", "4"], None)


@pytest.mark.parametrize("name", ["stock.csv", "stock.xlsx"])
async def test_an_export_imports_again_with_no_change(admin, shop, send, name):
    await shop.restock({"01234": 3, "=1+1": 2})
    export = await admin.http.get(f"/admin/{name}")
    assert export.headers["content-disposition"] == "attachment"
    assert "2 rows, with 0 changes" in (await send(export.content, dry_run=True)).text


async def test_what_ships_between_preview_and_apply_is_not_undone(shop, send):
    await shop.restock({"A": 100})
    apply = await previewed(send, "sku,qty\nA,110")
    await ship(shop, {"A": 7})
    outcome = await apply()
    assert ("Conflict" in outcome.text, await shop.counts("A")) == (True, (93, 0, 93))
    await (await previewed(send, "sku,qty\nA,110", **dict(parse_qsl(choices(outcome)[0]))))()
    assert await shop.counts("A") == (103, 0, 103)


@pytest.fixture
async def edited_export(shop):
    await shop.restock({"A": 100})
    await ship(shop, {"A": 3})
    file = edited(await export(shop), A={"on_hand": 95})
    await ship(shop, {"A": 1})
    return file


@pytest.mark.parametrize(("digits", "rest"), [(16, ":00.000Z"), (19, ".000Z")])
async def test_counted_at_the_minute_or_second_of_an_export_means_at_the_export(
    shop, send, edited_export, digits, rest
):
    exported_at = edited_export.decode().splitlines()[1].split(",")[7]
    await (await previewed(send, edited_export, as_of=exported_at[:digits] + rest))()
    assert await shop.counts("A") == (94, 0, 94)


@pytest.mark.parametrize(("as_of", "on_hand"), [("export", 92), ("now", 93)])
async def test_a_conflict_offers_true_at_the_export_or_true_now(
    shop, send, edited_export, as_of, on_hand
):
    preview = await send(edited_export, dry_run=True)
    assert choices(preview) == ["as_of=export", "as_of=now"]
    assert 'class="notice good"' not in (await send(edited_export)).response.text
    apply = await previewed(send, edited_export, as_of=as_of)
    await ship(shop, {"A": 2})
    assert 'class="notice good"' in (await apply()).response.text
    assert await shop.counts("A") == (on_hand, 0, on_hand)


async def test_a_refusal_shows_how_each_column_was_read_and_a_result_links_to_its_rows(admin, send):
    file = "sku,<b>Menge</b>\nA,4"
    assert (await send(file, dry_run=True)).rows[-2:] == [
        ["sku", "SKU"],
        ["<b>Menge</b>", "Not read"],
    ]
    done = await send(file, quantity_column="<b>Menge</b>")
    [link] = [given["href"] for tag, given in done.tags if tag == "a"]
    assert "2,A,default,changed,,4" in (await admin.http.get(link)).text
