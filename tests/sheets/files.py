"""Makes files, and sends them."""

import csv
import io
import re
import uuid
import zipfile

import openpyxl

from inventory.contract.imports import ImportOptions
from inventory.sheets.entries import Setting
from inventory.sheets.reading import reader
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


async def fates(shop, import_id):
    response = await shop.http.get(f"/v1/imports/{import_id}/rows.csv")
    header, *rows = rows_of(response.content)
    assert header == ["row", "sku", "location", "outcome", "before", "after", "message"]
    return rows


def edited(content, **cells):
    """An export with these cells changed, in the first row of each SKU: A={"on_hand": 3}."""
    header, *rows = rows_of(content)
    for row in rows:
        for heading, value in cells.pop(row[0], {}).items():
            row[header.index(heading)] = value
    assert not cells
    return csv_of([header, *rows])


def repacked(content, *replacements):
    """A workbook with these changes to its XML."""
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed, "w") as new:
        for name in old.namelist():
            xml = old.read(name)
            for pattern, text in replacements:
                xml = re.sub(pattern, text, xml)
            new.writestr(name, xml)
    return packed.getvalue()


class Read:
    """What the check of a file finds, with no server. `locations` are codes, or names by code."""

    def __init__(self, content, locations=("default",), **options):
        content = content.encode() if isinstance(content, str) else content
        names = locations if isinstance(locations, dict) else dict.fromkeys(locations)
        setting = Setting(ImportOptions("1", **options), names)
        self.findings, entries = reader.read(io.BytesIO(content), setting, ())
        self.fault = self.findings.fault and self.findings.fault.message
        self.uses = {each.heading: each.use for each in self.findings.columns}
        self.levels = {
            each.sku if each.location == "default" else (each.sku, each.location): each.quantity
            for each in entries
            if not each.set_aside
        }
        self.errors, self.skipped, self.warnings = (
            {each.row: each.message for each in entries if each.message and each.set_aside == kind}
            for kind in ("error", "skipped", None)
        )
        self.warnings |= {each.row: each.message for each in self.findings.warnings}
