import pytest

from tests.admin.pages import Page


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
    assert (refused.status, refused.column(0), id_to_apply(refused)) == (400, ["2", "4"], None)


@pytest.mark.parametrize("name", ["stock.csv", "stock.xlsx"])
async def test_an_export_imports_again_with_no_change(admin, shop, send, name):
    await shop.restock({"01234": 3, "=1+1": 2})
    export = await admin.http.get(f"/admin/{name}")
    assert export.headers["content-disposition"] == "attachment"
    assert "2 rows, with 0 changes" in (await send(export.content, dry_run=True)).text
