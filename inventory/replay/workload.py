"""What to play: read from logs, or made up for a flash sale."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from inventory.contract import limits
from inventory.replay.log import LogError, Row, rows


@dataclass
class Order:
    order_id: str
    lines: list[tuple[str, int]] = field(default_factory=list)
    cancelled: Counter[str] = field(default_factory=Counter)
    """What the customer later cancels, or sends back if it has shipped."""

    def quantities(self) -> Counter[str]:
        total: Counter[str] = Counter()
        for sku, quantity in self.lines:
            total[sku] += quantity
        return total


@dataclass
class Adjustment:
    """A write-off, or goods that came back from an order which the log does not hold."""

    number: int
    sku: str
    delta: int


@dataclass
class Workload:
    steps: Sequence[Order | Adjustment]
    opening_stock: dict[str, int]

    @property
    def orders(self) -> list[Order]:
        return [step for step in self.steps if isinstance(step, Order)]


def from_logs(paths: Iterable[Path], seed: int) -> Workload:
    """A negative row is a cancellation if it has a customer or a C id, and else a write-off."""
    steps: list[Order | Adjustment] = []
    orders: dict[str, Order] = {}
    bought: dict[tuple[str, str], list[Order]] = {}
    for row in (row for path in paths for row in rows(path)):
        if row.quantity > 0:
            if row.order_id not in orders:
                steps.append(orders.setdefault(row.order_id, Order(row.order_id)))
            orders[row.order_id].lines.append((row.sku, row.quantity))
            if row.customer:
                bought.setdefault((row.customer, row.sku), []).append(orders[row.order_id])
        elif delta := _adjustment(row, bought.get((row.customer, row.sku), [])):
            steps.append(Adjustment(len(steps), row.sku, delta))
    if not orders:
        raise LogError("The files hold no order with a positive quantity.")
    for order in orders.values():
        if len(order.lines) > limits.LINES:
            raise LogError(f"The order {order.order_id} has more than {limits.LINES:,} lines.")
    return Workload(steps, _too_little_stock(steps, seed))


def _adjustment(row: Row, earlier: Sequence[Order]) -> int:
    """Books a cancellation on the customer's latest orders, and gives what is left to adjust."""
    if not row.customer and not row.order_id.startswith("C"):
        return row.quantity
    units = -row.quantity
    for order in reversed(earlier):
        if part := min(units, order.quantities()[row.sku] - order.cancelled[row.sku]):
            order.cancelled[row.sku] += part
            units -= part
    return units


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


def _too_little_stock(steps: Iterable[Order | Adjustment], seed: int) -> dict[str, int]:
    """Most SKUs can meet their demand. One in twenty, and the best seller, meet half of it."""
    chance = random.Random(seed)
    demand: Counter[str] = Counter()
    for step in steps:
        demand.update(
            step.quantities() if isinstance(step, Order) else {step.sku: max(0, -step.delta)}
        )
    [(best_seller, _)] = demand.most_common(1)
    scarce = {sku for sku in demand if chance.random() < 0.05} | {best_seller}
    return {
        sku: min(max(1, total // 2 if sku in scarce else total), limits.QUANTITY)
        for sku, total in demand.items()
    }
