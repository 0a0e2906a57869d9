"""The whole model: what a store should answer to a call, show when read, and announce."""

from collections import Counter, defaultdict
from typing import NamedTuple

from tests.model import backorders, figures, orders, shipping
from tests.model.books import Books, Refused, refuse_if
from tests.support.shop import lines

RATE_WINDOW = 1500
TICK = 0.001
_ABOUT_ORDERS = orders.__name__, shipping.__name__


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
        before = self.books.copy()
        try:
            result = self._run(rule, target, body)
        except Refused as refused:
            self.books = before
            return Answer(None, refused.fields, refused.codes)
        self.alerts += figures.alerts(before, self.books)
        if isinstance(result, tuple):
            return Answer(*result)
        if rule.__module__ in _ABOUT_ORDERS:
            return Answer(result, self.order(target or body["order_id"]))
        return Answer(result, {})

    def _run(self, rule, target, body):
        if rule is orders.reserve:
            self._count_attempt(**body)
        elif rule.__module__ in _ABOUT_ORDERS:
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
        before = self.books.copy()
        for order in self.books.orders.values():
            if order.state == "held" and order.deadline <= self.books.now:
                orders.give_up(self.books, order, "expired")
        # Which hold's units cross a line depends on the order of holds with the same deadline.
        self.alerts += [alert.open() for alert in figures.alerts(before, self.books)]

    def cover(self):
        """Good news is told only once backorders are covered, and only if it is still true."""
        if not self.has_backorders():
            return []
        before = self.books.copy()
        served = backorders.cover(self.books)
        if served:
            self.alerts = figures.net([*self.alerts, *figures.alerts(before, self.books)])
        return served

    def has_backorders(self):
        return any(map(self.books.backordered, self.books.policies))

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
        levels = {at: _level(books, sku, at) for at in books.locations if (sku, at) in books.levels}
        return {
            **policy,
            "sku": sku,
            "components": lines(policy["components"]),
            "on_hand": sum(level["on_hand"] for level in levels.values()),
            "reserved": sum(level["reserved"] for level in levels.values())
            + books.backordered(sku),
            "backordered": books.backordered(sku),
            "available": figures.available(books, sku),
            "locations": levels,
        }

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


def _level(books, sku, at):
    return {
        "on_hand": books.on_hand(sku, at),
        "reserved": books.reserved(sku, at),
        "available": figures.offer(books, sku, [at]),
        "counted_at": books.levels[sku, at].counted_at,
    }


def _line(sku, line):
    returned = line.returned(sku)
    parts = line.back - Counter({part: n * returned for part, n in line.recipe(sku).items()})
    odd = {part: parts[part] for part in line.components if parts[part]}
    return {
        "sku": sku,
        "quantity": line.quantity,
        "fulfilled": line.fulfilled,
        "returned": returned,
        "backordered": len(line.waiting),
        "allocations": [{"location": at, "quantity": n} for at, n in line.placed.items() if n],
        **({"components": lines(line.components)} if line.components else {}),
        **({"returned_parts": lines(odd)} if odd else {}),
    }
