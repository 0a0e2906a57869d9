"""Makes up calls. It looks at the model, so that most are near what the store would accept."""

from typing import NamedTuple

from tests.model import orders, shipping, stock
from tests.model.books import DEFAULT_POLICY
from tests.model.shop import RATE_WINDOW
from tests.support.shop import lines

PARTS, KITS = ["A", "B", "C"], ["K", "L"]
SKUS = [*PARTS, *KITS, "N"]
LOCATIONS = ["default", "shop", "far"]
CUSTOMERS = ["model-ann", "model-bob"]
# The clock jumps by whole leaps and deadlines fall halfway between, so real time decides nothing.
LEAP = 1000
TTLS = [500, 1500, 2500]

ROUTES = {
    orders.reserve: "POST /v1/reservations",
    orders.confirm: "POST /v1/reservations/{}/confirm",
    orders.extend: "POST /v1/reservations/{}/extend",
    orders.amend: "PUT /v1/reservations/{}/lines",
    orders.release: "POST /v1/reservations/{}/release",
    orders.expire: "POST /v1/reservations/{}/expire",
    orders.lock: "POST /v1/reservations/{}/lock",
    orders.extend_lock: "POST /v1/reservations/{}/lock/extend",
    orders.release_lock: "POST /v1/reservations/{}/lock/release",
    shipping.fulfil: "POST /v1/reservations/{}/fulfilments",
    shipping.take_back: "POST /v1/reservations/{}/returns",
    stock.restock: "POST /v1/restocks",
    stock.adjust: "POST /v1/adjustments",
    stock.count: "POST /v1/counts",
    stock.transfer: "POST /v1/transfers",
    stock.set_policy: "PATCH /v1/stock/{}",
    stock.set_location: "PUT /v1/locations/{}",
    stock.set_store: "PATCH /v1/store",
}
WEIGHTS = {
    "reserve": 16,
    "batch": 3,
    "confirm": 7,
    "extend": 3,
    "amend": 15,
    "release": 6,
    "expire": 3,
    "locking": 9,
    "fulfil": 13,
    "take_back": 9,
    "restock": 9,
    "adjust": 4,
    "count": 8,
    "transfer": 4,
    "set_policy": 8,
    "set_location": 5,
    "set_store": 1,
    "repeat": 6,
}


class Call(NamedTuple):
    rule: object
    target: str | None
    body: dict | list
    """A list is a batch."""


def _call(rule, target=None, **body):
    return Call(rule, target, {name: value for name, value in body.items() if value is not None})


class Caller:
    def __init__(self, random, books, history, moments):
        self.random, self.books, self.history, self.moments = random, books, history, moments
        self.pick, self.between = random.choice, random.randint

    def opening(self):
        """A store with something of everything."""
        yield self.set_store()
        for code in LOCATIONS[1:]:
            apart = self._maybe(0.3, True)
            yield _call(stock.set_location, code, priority=self.between(-1, 2), explicit_only=apart)
        for sku in PARTS:
            limits = {
                "backorder_limit": self.pick([0, 4, 12]),
                "safety_stock": self.pick([0, 0, 1]),
            }
            yield _call(stock.set_policy, sku, low_stock_threshold=self.between(1, 5), **limits)
        yield _call(stock.set_policy, self.pick(PARTS), max_per_customer=self._maybe(0.6, 8))
        for sku in KITS:
            yield _call(stock.set_policy, sku, components=self._recipe())
        levels = [(sku, at) for sku in PARTS for at in LOCATIONS if self.random.random() < 0.7]
        stocked = [{"sku": s, "location": at, "quantity": self.between(1, 6)} for s, at in levels]
        yield _call(stock.restock, id="opening", lines=stocked) if stocked else self.restock()
        yield self.count()

    def any(self):
        if call := self._maybe(0.5, self.up_to_a_limit()):
            return call
        [name] = self.random.choices(list(WEIGHTS), WEIGHTS.values())
        return getattr(self, name)()

    def _maybe(self, chance, value):
        return value if self.random.random() < chance else None

    def _some(self, options, most):
        return self.random.sample(options, self.between(1, min(most, len(options))))

    def _id(self):
        return str(self._maybe(0.04, self.between(1, 30)) or len(self.history))

    def _sku(self, usual=(*PARTS, *KITS)):
        return self._maybe(0.07, self.pick(SKUS)) or self.pick(usual)

    def _location(self):
        return self._maybe(0.02, "nowhere") or self.pick(LOCATIONS)

    def _lines(self, usual=(*PARTS, *KITS), most=3):
        skus = [self._sku(usual) for _ in range(self.pick([1, 1, 2, 3]))]
        return [{"sku": sku, "quantity": self.between(1, most)} for sku in skus]

    def _recipe(self):
        return lines({self._sku(PARTS): self.between(1, 2) for _ in range(self.between(1, 3))})

    def _where(self, chance):
        named = list(dict.fromkeys(self._location() for _ in range(self.between(1, 2))))
        split = self._maybe(chance, self.random.random() < 0.2)
        return {"locations": self._maybe(chance, named), "split": split}

    def _order(self, *states):
        """Mostly one in these states, and with a liking for those that wait."""
        everyone = list(self.books.orders.values())
        fitting = [order for order in everyone if order.state in states]
        waiting = [o for o in fitting if any(line.waiting for line in o.lines.values())]
        chosen = self._maybe(0.1, everyone) or self._maybe(0.3, waiting) or fitting
        return self.pick(chosen) if chosen else None

    def _version(self, order):
        return self._maybe(0.3, max(1, order.version - self.pick([0, 0, 0, 1])))

    def _token(self, order):
        holder = order.token if order.locked_until > self.books.now else None
        return self.pick([None, "x", "y"]) if self.random.random() < 0.1 else holder

    def _guards(self, order):
        state = "confirmed" if order.state == "confirmed" else None
        if self.random.random() < 0.1:
            state = self.pick([None, "held", "confirmed", "expired"])
        return {"if_state": state, "lock_token": self._token(order)}

    def _moment(self, chance):
        return self._maybe(chance, self.pick(self.pick([self.moments, self.moments[-3:]])))

    def _level(self, sku):
        """Often one that has a paid order to ship, or has been counted before."""
        paid = [order for order in self.books.orders.values() if order.state == "confirmed"]
        lines = [line for order in paid for line in order.lines.values()]
        levels = [(part, at) for line in lines for part in line.parts for at in line.placed]
        levels += [key for key, level in self.books.levels.items() if level.counted_at > 0]
        return self._maybe(0.7, levels and self.pick(levels)) or (sku, self._location())

    def reserve(self, suffix=""):
        where = self._where(0.25)
        return _call(
            orders.reserve,
            order_id=f"o{self._id()}{suffix}",
            lines=self._lines(),
            ttl_seconds=self.pick(TTLS),
            customer_id=self._maybe(0.7, self.pick(CUSTOMERS)),
            confirm=self._maybe(0.35, True),
            force=self._maybe(0.07, True),
            locations=where["locations"],
            split=False if where["split"] is False else None,
        )

    def batch(self):
        bodies = [self.reserve(f"-{n}").body for n in range(self.between(2, 3))]
        return Call(orders.reserve, None, bodies + self.pick([[], bodies[:1]]))

    def confirm(self):
        if not (order := self._order("held", "expired")):
            return self.reserve()
        force = self._maybe(0.15, True)
        return _call(orders.confirm, order.id, expected_version=self._version(order), force=force)

    def extend(self):
        order = self._order("held", "expired")
        return _call(orders.extend, order.id if order else "nobody", ttl_seconds=self.pick(TTLS))

    def amend(self):
        if not (order := self._order("held", "confirmed", "expired")):
            return self.reserve()
        steps = self.pick([[0], [-2, -1, 0], [-1, 0, 1, 2], [0, 1]])
        sized = {sku: line.quantity + self.pick(steps) for sku, line in order.lines.items()}
        kept = lines({sku: quantity for sku, quantity in sized.items() if quantity > 0})
        return _call(
            orders.amend,
            order.id,
            lines=kept + (self._lines()[:1] if not kept or self.random.random() < 0.2 else []),
            expected_version=self._version(order),
            customer_id=self._maybe(0.05 if order.customer else 0.3, self.pick(CUSTOMERS)),
            **self._where(0.5 if steps == [0] else 0.1),
            **self._guards(order),
        )

    def release(self):
        order = self._order("held", "confirmed", "expired")
        return _call(orders.release, order.id, **self._guards(order)) if order else self.reserve()

    def expire(self):
        order = self._order("held")
        return _call(orders.expire, order.id if order else "nobody")

    def locking(self):
        locked = [o for o in self.books.orders.values() if o.locked_until > self.books.now]
        order = self._maybe(0.8, locked and self.pick(locked)) or self._order("confirmed", "held")
        if not order:
            return self.reserve()
        rule = self.pick([orders.lock, orders.extend_lock, orders.extend_lock, orders.release_lock])
        rule = rule if order.token else orders.lock
        ttl = None if rule is orders.release_lock else self.pick(TTLS)
        token = self._maybe(0.6, order.token) or self.pick("xy")
        return _call(rule, order.id, token=token, ttl_seconds=ttl)

    def fulfil(self):
        cancelled = [o for o in self.books.orders.values() if o.paid and o.state == "released"]
        order = self._maybe(0.3, cancelled and self.pick(cancelled)) or self._order("confirmed")
        if not order:
            return self.confirm()
        some = {sku: self.pick([1, 1, 2]) for sku in self._some(list(order.lines), 2)}
        held = [at for line in order.lines.values() for at in line.placed + line.let_go]
        return _call(
            shipping.fulfil,
            order.id,
            id=self._maybe(0.1, "again") or self._id(),
            lines=self._maybe(0.5, lines(some)),
            lock_token=self._token(order),
            location=self._maybe(0.4, self.pick([self._location(), *held])),
            shipped_at=self._moment(0.9 if order.state == "released" else 0.5),
        )

    def up_to_a_limit(self):
        """The most that a customer may still buy, or one more, of what was last traded."""
        last = self.history[-1]
        order_id = last.target or (isinstance(last.body, dict) and last.body.get("order_id"))
        order = self.books.orders.get(order_id)
        if not order or not order.customer:
            return None
        sku = self.pick(
            [part for s, line in order.lines.items() for part in line.components or [s]]
        )
        theirs = [o for o in self.books.orders.values() if o.customer == order.customer]
        bought = sum(each.bought()[sku] for each in theirs)
        if not (limit := self.books.policies[sku]["max_per_customer"]):
            return None
        wanted = lines({sku: max(1, limit - bought + self.between(0, 1))})
        return _call(
            orders.reserve, **self.reserve().body | {"lines": wanted, "customer_id": order.customer}
        )

    def take_back(self):
        everyone = self.books.orders.values()
        shipped = [
            (order, sku)
            for order in everyone
            for sku, line in order.lines.items()
            if line.fulfilled > (self._maybe(0.9, line.returned(sku)) or 0)
        ]
        if not shipped:
            return self.fulfil()
        order, sku = self.pick(shipped)
        line = order.lines[sku]
        some = {name: self.pick([1, 1, 2]) for name in self._some([sku, *line.components], 2)}
        return _call(
            shipping.take_back,
            order.id,
            id=self._maybe(0.1, "again") or self._id(),
            lines=lines(self._maybe(0.2, {sku: line.fulfilled}) or some),
            restock=self._maybe(0.2, False),
            location=self._maybe(0.3, self._location()),
            happened_at=self._moment(0.4),
        )

    def restock(self):
        located = [{**line, "location": self._location()} for line in self._lines(PARTS, 7)]
        if owing := [key for key, level in self.books.levels.items() if level.shortfall]:
            located[0]["sku"], located[0]["location"] = self.pick(owing)
        return _call(stock.restock, id=self._id(), lines=located, happened_at=self._moment(0.4))

    def adjust(self):
        changes = [
            {"sku": n["sku"], "location": self._location(), "delta": self.pick([-3, -1, -1, 2])}
            for n in self._lines(PARTS)[:2]
        ]
        return _call(stock.adjust, id=self._id(), lines=changes, happened_at=self._moment(0.4))

    def count(self):
        counted = []
        for sku, at in dict.fromkeys(self._level(n["sku"]) for n in self._lines(PARTS)):
            expected = self._maybe(0.5, self.books.on_hand(sku, at) + self.pick([0] * 9 + [1]))
            line = {"sku": sku, "location": at, "on_hand": max(0, self.between(-1, 7))}
            counted.append({**line, "expected_on_hand": expected})
        return _call(stock.count, id=self._id(), lines=counted, as_of=self._moment(0.6))

    def transfer(self):
        route = dict(zip(("from", "to"), self.random.sample(LOCATIONS, 2), strict=True))
        moved, when = self._lines(PARTS, 2)[:2], self._moment(0.4)
        return _call(stock.transfer, id=self._id(), lines=moved, happened_at=when, **route)

    def _expecting(self, fields, record, others):
        """Sometimes adds `expected`, which is mostly what the record holds."""
        if self.random.random() < 0.7:
            return fields
        source = self._maybe(0.7, record) or others
        return fields | {"expected": {name: source[name] for name in self._some(list(others), 2)}}

    def set_policy(self):
        values = {
            "low_stock_threshold": self.between(0, 6),
            "safety_stock": self.pick([0, 0, 1, 3]),
            "backorder_limit": self.pick([0, 3, 12]),
            "max_per_customer": self.pick([None, 4, 9]),
            "components": self.pick([[], self._recipe(), self._recipe()]),
            "tracked": self.random.random() < 0.5,
            "active": self.random.random() < 0.7,
        }
        fields = {name: values[name] for name in self._some(list(values), 2)}
        sku = self._sku([*KITS, "N"] if "components" in fields else [*PARTS, *SKUS])
        policy = self.books.policies.get(sku, DEFAULT_POLICY)
        shown = policy | {"components": lines(policy["components"])}
        return Call(stock.set_policy, sku, self._expecting(fields, shown, values))

    def set_location(self):
        values = {
            "priority": self.between(-1, 2),
            "name": self.pick([None, "Leeds", "Köln"]),
            "sellable": self.random.random() < 0.7,
            "explicit_only": self.random.random() < 0.4,
        }
        code = self._location()
        fields = {name: values[name] for name in self._some(list(values), 3)}
        if code not in self.books.locations:
            fields.pop("priority", None)  # So that it stays unknown.
        body = self._expecting(fields, self.books.locations.get(code), values)
        return Call(stock.set_location, code, body)

    def set_store(self):
        limit = self.pick([None, 3, 8, 100])
        return Call(
            stock.set_store, None, {"rate_limit": limit, "rate_window_seconds": RATE_WINDOW}
        )

    def repeat(self):
        return self.pick(self.pick([self.history, self.history[-3:], self.history[-1:]]))
