import asyncio
import io
import socket
import zipfile

from inventory.api.app import create_app
from inventory.contract import limits
from inventory.sheets import exports
from tests.sheets.files import imported, levels, numbered, send, workbook
from tests.support.process import ADMIN_KEY
from tests.support.shop import Shop, ok, refusal

SHEET = "xl/worksheets/sheet1.xml"


def with_rows(blocks):
    """A workbook with a header, and then this XML."""
    content = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook([["sku", "qty"]]))) as plain,
        zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name in set(plain.namelist()) - {SHEET}:
            archive.writestr(name, plain.read(name))
        start, middle, end = plain.read(SHEET).partition(b"</sheetData>")
        with archive.open(SHEET, "w") as sheet:
            for block in (start, *blocks, middle, end):
                sheet.write(block)
    return content.getvalue()


async def too_large(shop, content):
    response = await send(shop, content, skip_errors=True)
    assert refusal(response) == (413, "too_large")
    assert await levels(shop) == {}
    return response.json()["detail"]


async def test_too_many_rows_are_refused(shop):
    assert "1,000,000 rows" in await too_large(shop, "sku,qty\n" + "A,1\n" * (limits.FILE_ROWS + 1))
    row = b"<row><c><v>1</v></c><c><v>1</v></c></row>"
    assert "1,000,000 rows" in await too_large(shop, with_rows([row * (limits.FILE_ROWS + 1)]))


async def test_empty_rows_and_cells_are_not_read_without_end(shop):
    assert "rows" in await too_large(shop, "sku,qty" + "\n" * 4 * limits.FILE_ROWS)
    assert "cells" in await too_large(shop, "sku,qty" + "," * 20_000)


async def test_a_workbook_cannot_expand_without_bound(shop):
    spaces = [b" " * 2**20] * (limits.UNPACKED_BYTES // 2**20)
    assert "unpacks" in await too_large(shop, with_rows(spaces))
    far_down = b'<row r="999999999999"><c><v>1</v></c></row>'
    assert "rows" in await too_large(shop, with_rows([far_down]))


async def test_a_body_of_unknown_length_is_read_no_further_than_the_limit(service, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2**20)
    shop = await Shop.open(service, create_app(service))
    blocks = iter([b"x" * 2**19] * 10)

    async def body():
        for block in blocks:
            yield block

    assert "1 MiB" in await too_large(shop, body())
    assert len(list(blocks)) == 7


async def test_a_form_is_not_taken_for_a_file(shop):
    response = await shop.http.post("/v1/imports?id=1", files={"file": b"sku,qty\nA,1\n"})
    assert refusal(response) == (400, "invalid_request")


async def test_a_reports_lists_are_bounded_and_its_counts_are_not(shop):
    report = await imported(shop, numbered(limits.REPORT_ENTRIES + 5, quantity=""))
    assert (len(report["skipped"]), report["skipped_count"]) == (
        limits.REPORT_ENTRIES,
        limits.REPORT_ENTRIES + 5,
    )


async def test_a_store_too_large_for_a_sheet_is_told_to_export_csv(shop, monkeypatch):
    monkeypatch.setattr(exports, "SHEET_ROWS", 2)
    await shop.restock({"A": 1, "B": 1})
    assert refusal(await shop.http.get("/v1/exports/stock.xlsx")) == (413, "too_large")


def first_line_of_answer(server, length, body, *, hang_up):
    head = "POST /v1/imports?id=1 HTTP/1.1\r\nHost: test\r\n"
    head += f"Authorization: Bearer {ADMIN_KEY}\r\nContent-Length: {length}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", server.port), timeout=20) as connection:
        connection.sendall(head.encode() + body)
        if hang_up:
            connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").readline()


async def test_a_server_imports_no_part_of_an_upload_and_waits_for_none_too_large(deployment):
    server = await asyncio.to_thread(deployment.serve)
    assert b" 413 " in first_line_of_answer(server, limits.FILE_BYTES + 1, b"", hang_up=False)
    content = b"sku,qty\nA,1200\n"
    first_line_of_answer(server, len(content), content[:-3], hang_up=True)
    ok(server.http.post("/v1/imports?id=1", content=content), 201)
    assert (
        server.http.get("/v1/exports/stock.csv").text.splitlines()[1].startswith("A,default,1200,")
    )
