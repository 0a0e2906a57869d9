import asyncio

import pytest

from inventory.contract import limits
from inventory.contract.refusals import Unavailable
from inventory.ledger.files import imports
from tests.sheets.files import (
    by_row,
    errors_of,
    fates,
    imported,
    levels,
    numbered,
    send,
    ship,
    workbook,
)
from tests.support.shop import ok, part_of, refusal

SHOPIFY = "Handle,SKU,Location,On hand (current),On hand (new)\n"


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(limits, "CHUNK_LEVELS", 2)
    monkeypatch.setattr(limits, "PROGRESS_SECONDS", 0)


async def cut_off(shop, content, **options):
    """Sends an import that fails once its first chunk is noted as done."""
    real = imports.note_progress

    async def fail(*arguments):
        await real(*arguments)
        raise Unavailable("The worker stopped")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(imports, "note_progress", fail)
        assert refusal(await send(shop, content, **options)) == (503, "unavailable")


async def test_an_import_that_succeeds_does_something(shop):
    report = await imported(shop, "sku,quantity\nA,3.0000\n")
    assert (report["rows"], report["changed"], report["skipped"]) == (1, 1, [])
    assert await shop.counts("A") == (3, 0, 3)


async def test_rows_set_and_create_levels_and_leave_the_others(shop):
    await shop.restock({"A": 10, "B": 10, "C": 10})
    ok(await shop.reserve("1", {"A": 2}))
    content = workbook([["SKU", "Qty"], ["A", 7], ["B", 10], ["N", 0]])
    report = await imported(shop, content, id="may")
    assert (report["rows"], report["changed"]) == (3, 2)
    assert await levels(shop) == {"A": 7, "B": 10, "C": 10, "N": 0}
    last = (await shop.movements())[-1]
    assert (last["kind"], last["on_hand_delta"], last["reason"]) == ("count", -3, "import may")


async def test_one_error_applies_nothing_and_leaves_the_id_unused(shop):
    content = "sku,location,qty\nA,Oslo,1\nB,Oslo,1.5\n"
    assert list(await errors_of(shop, content, id="1", create_locations=True)) == [3]
    assert await levels(shop) == {}
    assert len(ok(await shop.http.get("/v1/locations"))["items"]) == 1
    report = await imported(shop, content, id="1", create_locations=True, skip_errors=True)
    assert (list(by_row(report["errors"])), report["new_locations"]) == ([3], ["Oslo"])
    assert await levels(shop) == {("A", "Oslo"): 1}


async def test_an_unreadable_file_cannot_be_skipped(shop):
    errors = await errors_of(shop, "sku,qty\nÉ,1".encode("cp1252"), skip_errors=True)
    assert "CSV UTF-8" in errors[2]


async def test_rows_without_a_location_go_where_the_import_says(shop):
    await shop.location("Oslo", 5)
    await imported(shop, "sku,qty\nA,1", location="Oslo")
    await imported(shop, "sku,qty\nA,2", location="Bern", create_locations=True)
    assert await levels(shop) == {("A", "Oslo"): 1, ("A", "Bern"): 2}
    listed = ok(await shop.http.get("/v1/locations"))["items"]
    assert [each["code"] for each in listed] == ["default", "Oslo", "Bern"]


async def test_the_same_import_again_changes_nothing_and_another_is_refused(shop):
    first = await imported(shop, "sku,qty\nA,9", id="1")
    await ship(shop, {"A": 2})
    assert ok(await send(shop, "sku,qty\nA,9", id="1"), 200) == first
    assert refusal(await send(shop, "sku,qty\nA,8", id="1")) == (409, "id_reused")
    assert refusal(await send(shop, "sku,qty\nA,9", id="1", skip_errors=True)) == (409, "id_reused")
    assert await levels(shop) == {"A": 7}


async def test_an_import_resumes_and_keeps_what_was_sold_meanwhile(shop, small_chunks):
    await shop.restock({"A": 10, "D": 10, "E": 10})
    content = "sku,qty\n" + "".join(f"{sku},20\n" for sku in "ABCDE")
    await cut_off(shop, content, id="1")
    progress = ok(await shop.http.get("/v1/imports/1"))
    assert (progress["state"], progress["done_rows"], progress["total_rows"]) == ("applying", 2, 5)
    await ship(shop, {"A": 1, "E": 1})
    report = await imported(shop, content, id="1")
    assert await levels(shop) == {"A": 19, "B": 20, "C": 20, "D": 20, "E": 9}
    assert (report["changed"], list(by_row(report["skipped"]))) == (4, [6])
    progress = ok(await shop.http.get("/v1/imports/1"))
    assert (progress["state"], progress["done_rows"], progress["report"]) == ("finished", 5, report)


async def test_a_resume_is_not_thrown_by_its_own_work_or_new_locations(shop, small_chunks):
    content = SHOPIFY + "".join(f"h,{sku},oslo,3,\n" for sku in "ABCDE")
    await cut_off(shop, content, id="1", create_locations=True)
    await shop.location("OSLO", 1)
    await shop.lose_redis()
    assert (await imported(shop, content, id="1", create_locations=True))["changed"] == 5
    assert await levels(shop) == {(sku, "oslo"): 3 for sku in "ABCDE"}


async def test_a_resume_goes_by_the_plan_that_was_made_whatever_the_store_is_now(
    shop, small_chunks
):
    await shop.location("north", 1)
    await shop.restock({"a": 1, "OLD": 3, "X": 5})
    content = "sku,available\n" + "".join(f"{sku},9\n" for sku in "ABCDEFGHX")
    options = {"id": "1", "skip_errors": True, "missing": "zero"}
    await cut_off(shop, content, **options)
    assert [row[3] for row in await fates(shop, "1")][-4:] == ["pending"] * 4
    await shop.restock({"A": 1, "h": 1, "LATER": 2})
    await shop.restock_at("north", {"G": 1})
    ok(await shop.reserve("1", {"X": 1}))
    report = await imported(shop, content, **options)
    assert (list(by_row(report["errors"])), report["changed"]) == ([2], 9)
    others = {"a": 1, "A": 1, "h": 1, "LATER": 2, "OLD": 0, ("G", "north"): 1}
    assert await levels(shop) == dict.fromkeys("BCDEFGHX", 9) | others


async def test_what_became_of_every_row_is_kept(shop, small_chunks, monkeypatch):
    monkeypatch.setattr(limits, "PLAN_CHUNKS", 2)
    await shop.restock({"A": 1, "B": 2})
    await shop.kit("K", {"A": 1})
    content = "sku,qty\nA,5\nA,5\nB,2\n=C,-1\n,3\nD,x\nK,1\nE,1\nE,2"
    await imported(shop, content, id="1", skip_errors=True)
    rows = await fates(shop, "1")
    assert [(*row[:2], *row[3:6]) for row in rows] == [
        ("2", "A", "changed", "1", "5"),
        ("3", "A", "repeat", "", ""),
        ("4", "B", "unchanged", "2", "2"),
        ("5", "'=C", "changed", "", "0"),
        ("6", "", "skipped", "", ""),
        ("7", "D", "error", "", ""),
        ("8", "K", "skipped", "0", "0"),
        ("9", "E", "error", "", ""),
        ("10", "E", "error", "", ""),
    ]
    assert [row[0] for row in rows if not row[6]] == ["2", "4"]
    assert refusal(await shop.http.get("/v1/imports/2/rows.csv")) == (404, "not_found")


async def test_past_imports_are_listed_in_pages(shop):
    for import_id in "bca":
        await imported(shop, f"sku,qty\n{import_id},1\n,1", id=import_id)
    ok(await send(shop, "sku,qty\nd,1", dry_run=True))
    first = ok(await shop.http.get("/v1/imports?limit=2"))
    rest = ok(await shop.http.get("/v1/imports", params={"after": first["next"]}))
    assert ([each["id"] for each in first["items"] + rest["items"]], rest["next"]) == (
        [*"bca"],
        None,
    )
    [newest] = ok(await shop.http.get("/v1/imports?limit=1&newest_first=true"))["items"]
    like = {"id": "a", "state": "finished", "total_rows": 2, "changed": 1, "skipped_count": 1}
    assert part_of(newest, like) == like


async def test_an_import_sent_twice_at_once_takes_effect_once(shop, small_chunks):
    content = SHOPIFY + "".join(f"h,S{n},default,3,\n" for n in range(40))
    both = await asyncio.gather(*(send(shop, content, id="1") for _ in range(2)))
    assert sorted(each.status_code for each in both) == [200, 201]
    assert [each.json()["changed"] for each in both] == [40, 40]
    assert len(await shop.movements()) == 40


async def test_shopifys_new_quantity_is_set_only_over_its_current_one(shop):
    await shop.restock(dict.fromkeys("ABC", 10))
    await ship(shop, {"B": 1, "C": 1})
    rows = "h,A,default,10,15\nh,B,default,10,15\nh,C,default,10,\nh,D,default,4,\nh,E,default,4,6"
    report = await imported(shop, SHOPIFY + rows)
    assert await levels(shop) == {"A": 15, "B": 9, "C": 9, "D": 4, "E": 6}
    assert by_row(report["skipped"]) == {
        3: "'B' at 'default' has changed meanwhile, and is left at 9."
    }


async def test_a_snapshot_as_of_a_time_keeps_later_sales(shop, clock):
    await shop.restock({"A": 10})
    await clock.advance(2)
    taken = await clock.now(-1)
    await ship(shop, {"A": 4})
    await imported(shop, "sku,qty\nA,12", as_of=taken)
    assert await levels(shop) == {"A": 8}
    future = await clock.now(60)
    assert refusal(await send(shop, "sku,qty\nA,1", id="1", as_of=future))[1] == "invalid_request"
    assert refusal(await shop.http.get("/v1/imports/1")) == (404, "not_found")


@pytest.mark.parametrize("is_snapshot", [False, True])
async def test_a_dry_run_changes_nothing_and_foretells_the_import(shop, clock, is_snapshot):
    await shop.restock(dict.fromkeys("ABCDE", 10))
    await shop.kit("K", {"A": 1})
    await clock.advance(2)
    options = {"id": "1", "create_locations": True}
    options |= {"as_of": await clock.now(-1)} if is_snapshot else {}
    await ship(shop, {"B": 3, "E": 5})
    ok(await shop.count("C", 11, expected_on_hand=10))
    content = "sku,location,on_hand,expected_on_hand\nA,Oslo,2,\n" + "\n".join(
        row.replace(",", ",default,", 1)
        for row in ("A,10,", "B,20,10", "C,1,", "D,0,10", "E,2,", "K,1,", "N,0,")
    )
    before = await levels(shop)
    preview = ok(await send(shop, content, dry_run=True, **options), 200)
    assert await levels(shop) == before
    report = await imported(shop, content, **options)
    assert {**preview, "dry_run": False, "changes": []} == report
    assert list(by_row(report["skipped"])) == ([5, 8] if is_snapshot else [4, 8])
    foretold = {
        each["sku"] if each["location"] == "default" else (each["sku"], each["location"]): each
        for each in preview["changes"]
    }
    assert before | {key: each["after"] for key, each in foretold.items()} == await levels(shop)
    assert (foretold["D"]["before"], foretold["N"]["before"]) == (10, None)


async def test_progress_rises_to_all_the_rows(shop, small_chunks, monkeypatch):
    real, seen = imports.note_progress, []

    async def note_and_ask(*arguments):
        await real(*arguments)
        seen.append(ok(await shop.http.get("/v1/imports/1"))["done_rows"])

    monkeypatch.setattr(imports, "note_progress", note_and_ask)
    await imported(shop, numbered(7), id="1")
    assert seen == [2, 4, 6, 7]


async def test_files_are_for_admins_of_the_store(shop):
    await imported(shop, "sku,qty\nA,1", id="1")
    async with await shop.client("fulfilment") as other:
        for response in (
            await other.post("/v1/imports?id=2", content="sku,qty\nA,5"),
            await other.get("/v1/imports"),
            await other.get("/v1/imports/1"),
            await other.get("/v1/imports/1/rows.csv"),
            await other.get("/v1/exports/stock.csv"),
            await other.get("/v1/exports/stock.xlsx"),
        ):
            assert refusal(response) == (403, "forbidden")
