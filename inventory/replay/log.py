"""Reads order logs: CSV, with a row for each order line."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from inventory.contract import limits
from inventory.contract.fields import Id

# Header names, in lower case and without punctuation.
_COLUMNS = {
    "order": ("invoiceno", "invoice", "orderid", "order"),
    "sku": ("stockcode", "sku"),
    "quantity": ("quantity", "qty"),
    "customer": ("customerid", "customer"),
}
# Three digits after a point could be thousands, so "1.000" is not taken for 1.
_WHOLE = re.compile(r"([+-]?\d{1,10})(?:[.,](?:0{1,2}|0{4,}))?", re.ASCII)


class LogError(Exception):
    """An order log that cannot be played. The message names the file and the cause."""


class Row(NamedTuple):
    order_id: str
    sku: str
    quantity: int
    customer: str
    """Empty when the log does not say."""


def rows(path: Path) -> Iterator[Row]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
    except UnicodeDecodeError:
        raise LogError(f"{path} is not UTF-8. Save it as CSV UTF-8.") from None
    start, delimiter, columns = _header(path, lines)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cell.strip() for cell in row):
                cells = [
                    row[at].strip() if at is not None and at < len(row) else "" for at in columns
                ]
                yield Row(
                    _id("order", cells[0]), _id("SKU", cells[1]), _quantity(cells[2]), cells[3]
                )
    except (ValueError, csv.Error) as error:
        raise LogError(f"{path}, line {start + reader.line_num}: {error}.") from None


def _header(path: Path, lines: Sequence[str]) -> tuple[int, str, list[int | None]]:
    """The header's line number, the separator, and where each of _COLUMNS is."""
    for number, line in enumerate(lines[:20], start=1):
        for delimiter in ",;\t|":
            names = [re.sub(r"[\W_]", "", cell.lower()) for cell in line.split(delimiter)]
            found = [
                next((names.index(name) for name in known if name in names), None)
                for known in _COLUMNS.values()
            ]
            if None not in found[:3]:
                return number, delimiter, found
    raise LogError(
        f"{path} needs a header with the columns order_id, sku and quantity "
        "(or InvoiceNo, StockCode and Quantity)."
    )


def _id(what: str, cell: str) -> str:
    try:
        msgspec.convert(cell, Id)
    except msgspec.ValidationError:
        raise ValueError(f"the {what} {cell!r} is not 1 to 255 printable characters") from None
    return cell


def _quantity(cell: str) -> int:
    whole = _WHOLE.fullmatch(cell)
    if not whole or abs(int(whole[1])) > limits.QUANTITY:
        raise ValueError(f"the quantity {cell!r} is not a plain whole number up to 10^9")
    return int(whole[1])
