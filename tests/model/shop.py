"""The whole model: what a store should answer to a call, show when read, and announce."""

from collections import defaultdict
from copy import deepcopy
from typing import NamedTuple

from tests.model import orders
from tests.model.books import Books, Refused, refuse_if
from tests.model.placing import whole_units
from tests.support.shop import lines

RATE_WINDOW = 1500
TICK = 0.001


class Answer(NamedTuple):
    status: int | None
    fields: dict
    refusals: tuple = ()


class Model:
    def __init__(self):
        self.books = Books()
        self.attempts = defaultdict(list)
        self.alerts = []

    def answer(self, rule, target, body):
        self.books.now += TICK
        before = deepcopy(self.books)
        try:
            result = self._run(rule, target, body)
        except Refused as refused:
            self.books = before
            return Answer(None, refused.fields, refused.codes)
        self.alerts += _alerts(before, self.books)
        if isinstance(result, tuple):
            return Answer(*result)
        if rule.__module__ == orders.__name__:
            return Answer(result, self.order(target or body["order_id"]))
        return Answer(result, {})

    def _run(self, rule, target, body):
        if rule is orders.reserve:
            self._count_attempt(**body)
        elif rule.__module__ == orders.__name__:
            refuse_if(not_found=target not in self.books.orders)
            target = self.books.orders[target]
        return rule(self.books, *[target] if target else [], **body)

    def _count_attempt(self, order_id, **body):
        earlier = self.books.requests.get(order_id, {}).get("content")
        if (left := self.attempts_left(body)) is None or earlier == orders.reserve_content(**body):
            return
        refuse_if(rate_limited=not left)
        self.attempts[body["customer_id"]].append(self.books.now)

    def attempts_left(self, body):
        if not self.books.rate_limit or "customer_id" not in body or body.get("force"):
            return None
        since = self.books.now - RATE_WINDOW
        made = sum(at > since for at in self.attempts[body["customer_id"]])
        return max(0, self.books.rate_limit - made)

    def sweep(self):
        before = deepcopy(self.books)
        for order in self.books.orders.values():
            if order.state == "held" and order.deadline <= self.books.now:
                orders.give_up(self.books, order, "expired")
        # Which hold's units cross a line depends on the order of holds with the same deadline.
        self.alerts += [alert._replace(stock=None) for alert in _alerts(before, self.books)]

    def order(self, order_id):
        order = self.books.orders[order_id]
        return {
            "order_id": order_id,
            "state": order.state,
            "version": order.version,
            "customer_id": order.customer,
            "expires_at": order.deadline,
            "lines": [_line(sku, line) for sku, line in order.lines.items()],
        }

    def stock(self, sku):
        books, policy = self.books, self.books.policies[sku]
        levels = {at: (books.on_hand(sku, at), books.reserved(sku, at)) for at in books.locations}
        parts = books.tracked_parts(sku, policy["components"])
        return {
            **policy,
            "sku": sku,
            "components": lines(policy["components"]),
            "on_hand": sum(on_hand for on_hand, _ in levels.values()),
            "reserved": sum(held for _, held in levels.values()) + books.backordered(sku),
            "backordered": books.backordered(sku),
            "available": books.available(sku)
            if books.is_stocked(sku)
            else whole_units(books, parts, books.allowed(list(books.locations))),
            "locations": {at: counts for at, counts in levels.items() if any(counts)},
        }

    def offer(self, sku, locations):
        books, components = self.books, self.books.policies[sku]["components"]
        if not all(books.policies[each]["active"] for each in (sku, *components)):
            return 0
        return whole_units(books, books.tracked_parts(sku, components), books.allowed(locations))

    def found(self, state=None, sku=None, customer_id=None, location=None):
        """The orders that a filtered list should show."""
        return [
            order.id
            for order in self.books.orders.values()
            if state in (None, order.state)
            and customer_id in (None, order.customer)
            and (not sku or any(sku in (s, *line.components) for s, line in order.lines.items()))
            and (not location or any(line.placed[location] for line in order.lines.values()))
        ]


def _line(sku, line):
    return {
        "sku": sku,
        "quantity": line.quantity,
        "fulfilled": line.fulfilled,
        "returned": line.returned,
        "backordered": len(line.waiting),
        "allocations": [{"location": at, "quantity": n} for at, n in line.placed.items() if n],
        **({"components": lines(line.components)} if line.components else {}),
    }


class Alert(NamedTuple):
    type: str
    sku: str
    location: str
    stock: int | None


def _alerts(before, after):
    for sku in before.policies:
        if before.is_stocked(sku) and after.is_stocked(sku):
            was, now, stock = _flags(before, sku), _flags(after, sku), after.available(sku)
            yield from (Alert(f"stock.{kind}", sku, at, stock) for kind, at in now - was)


def _flags(books, sku):
    available = books.available(sku)
    return {
        ("low" if available < books.policies[sku]["low_stock_threshold"] else "recovered", ""),
        ("out" if available <= 0 else "back_in", ""),
        *(("short", at) for at in books.locations if books.free(sku, at) < 0),
    }
