"""The orders to play: read from logs, or made up for a flash sale."""

import csv
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from inventory.contract import limits
from inventory.contract.fields import Id

# Header names, in lower case and without punctuation.
_COLUMNS = {
    "order": ("invoiceno", "invoice", "orderid", "order"),
    "sku": ("stockcode", "sku"),
    "quantity": ("quantity", "qty"),
}
# Three digits after a point could be thousands, so "1.000" is not taken for 1.
_WHOLE = re.compile(r"([+-]?\d{1,10})(?:[.,](?:0{1,2}|0{4,}))?", re.ASCII)


class LogError(Exception):
    """An order log that cannot be played. The message names the file and the cause."""


@dataclass
class Order:
    order_id: str
    lines: list[tuple[str, int]] = field(default_factory=list)

    def quantities(self) -> Counter[str]:
        total: Counter[str] = Counter()
        for sku, quantity in self.lines:
            total[sku] += quantity
        return total


@dataclass
class Workload:
    orders: list[Order]
    opening_stock: dict[str, int]
    skipped_rows: int = 0
    """Cancellations and write-offs, whose quantities are not positive."""


def from_logs(paths: Iterable[Path], seed: int) -> Workload:
    orders: dict[str, Order] = {}
    skipped = 0
    for path in paths:
        for order_id, sku, quantity in _rows(path):
            if quantity > 0:
                orders.setdefault(order_id, Order(order_id)).lines.append((sku, quantity))
            else:
                skipped += 1
    if not orders:
        raise LogError("The files hold no order with a positive quantity.")
    for order in orders.values():
        if len(order.lines) > limits.LINES:
            raise LogError(f"The order {order.order_id} has more than {limits.LINES:,} lines.")
    return Workload(list(orders.values()), _too_little_stock(orders.values(), seed), skipped)


def flash_sale(shoppers: int, seed: int) -> Workload:
    """Everybody wants the same trainers, in one of five sizes, and some add socks."""
    chance = random.Random(seed)
    sizes = [f"TRAINER-{size}" for size in range(40, 45)]
    orders = []
    for number in range(1, shoppers + 1):
        lines = [(chance.choices(sizes, (1, 2, 5, 2, 1))[0], 1)]
        if chance.random() < 0.3:
            lines.append(("SOCKS", chance.randint(1, 3)))
        orders.append(Order(f"#{number}", lines))
    return Workload(orders, dict.fromkeys(sizes, max(1, shoppers // 10)) | {"SOCKS": shoppers})


def _too_little_stock(orders: Iterable[Order], seed: int) -> dict[str, int]:
    """Most SKUs can meet their demand. One in twenty, and the best seller, meet half of it."""
    chance = random.Random(seed)
    demand: Counter[str] = Counter()
    for order in orders:
        demand.update(order.quantities())
    [(best_seller, _)] = demand.most_common(1)
    scarce = {sku for sku in demand if chance.random() < 0.05} | {best_seller}
    return {
        sku: min(max(1, total // 2) if sku in scarce else total, limits.QUANTITY)
        for sku, total in demand.items()
    }


def _rows(path: Path) -> Iterator[tuple[str, str, int]]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
    except UnicodeDecodeError:
        raise LogError(f"{path} is not UTF-8. Save it as CSV UTF-8.") from None
    start, delimiter, columns = _header(path, lines)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cell.strip() for cell in row):
                cells = [row[at].strip() if at < len(row) else "" for at in columns]
                yield _id("order", cells[0]), _id("SKU", cells[1]), _quantity(cells[2])
    except (ValueError, csv.Error) as error:
        raise LogError(f"{path}, line {start + reader.line_num}: {error}.") from None


def _header(path: Path, lines: Sequence[str]) -> tuple[int, str, list[int]]:
    """The header's line number, the separator, and where each of _COLUMNS is."""
    for number, line in enumerate(lines[:20], start=1):
        for delimiter in ",;\t|":
            names = [re.sub(r"[\W_]", "", cell.lower()) for cell in line.split(delimiter)]
            found = [
                next((names.index(name) for name in known if name in names), None)
                for known in _COLUMNS.values()
            ]
            if None not in found:
                return number, delimiter, [at for at in found if at is not None]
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
