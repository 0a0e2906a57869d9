"""Makes files, and sends them."""

import csv
import io
import uuid

import openpyxl

from tests.support.shop import ok, refusal


async def send(shop, content, **options):
    options.setdefault("id", str(uuid.uuid4()))
    return await shop.http.post("/v1/imports", params=options, content=content)


async def imported(shop, content, **options):
    return ok(await send(shop, content, **options), 201)


async def errors_of(shop, content, **options):
    response = await send(shop, content, **options)
    assert refusal(response) == (400, "invalid_file")
    return by_row(response.json()["errors"])


def by_row(notes):
    return {note["row"]: note["message"] for note in notes}


async def levels(shop):
    """What is on hand, by SKU at `default` and by (SKU, location) elsewhere."""
    rows = await shop.sql(
        "SELECT sku, location, on_hand FROM inventory.levels WHERE store_id = {id}"
    )
    return {sku if at == "default" else (sku, at): on_hand for sku, at, on_hand in rows}


async def ship(shop, quantities):
    order_id = str(uuid.uuid4())
    ok(await shop.reserve(order_id, quantities, confirm=True))
    ok(await shop.act(order_id, "fulfilments", id="all"))


async def export(shop, kind="csv"):
    response = await shop.http.get(f"/v1/exports/stock.{kind}")
    assert response.status_code == 200
    return response.content


def rows_of(content):
    return list(csv.reader(io.StringIO(content.decode())))


def csv_of(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def numbered(count, quantity=5):
    return "sku,on_hand\n" + "".join(f"S{number:07},{quantity}\n" for number in range(count))


def workbook(*sheets, edit=None):
    book = openpyxl.Workbook()
    for at, rows in enumerate(sheets):
        sheet = book.create_sheet() if at else book.active
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()
