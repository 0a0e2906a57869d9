"""The model's state. It keeps no counter: every figure is summed afresh from orders and history."""

import pickle
from collections import Counter
from dataclasses import dataclass, field

DEFAULT_POLICY = {
    "low_stock_threshold": 10,
    "safety_stock": 0,
    "backorder_limit": 0,
    "max_per_customer": None,
    "components": {},
    "tracked": True,
    "active": True,
}
DEFAULT_LOCATION = {"name": None, "sellable": True, "explicit_only": False}
NEVER = float("-inf")


class Refused(Exception):
    """Any of `codes` is right, since the contract gives no order among refusals."""

    def __init__(self, *codes, **fields):
        self.codes, self.fields = codes, fields


def refuse_if(**conditions):
    if codes := [code for code, applies in conditions.items() if applies]:
        raise Refused(*codes)


def summed(lines):
    total = Counter()
    for line in lines:
        total[line["sku"]] += line["quantity"]
    return total


@dataclass
class Level:
    counted: int = 0
    counted_at: float = NEVER
    moves: list = field(default_factory=list)
    """Every physical movement, as (when it happened, units)."""
    shortfall: int = 0
    """How far below zero the last count would have gone, less what late news has made up."""

    @property
    def on_hand(self):
        since = sum(units for at, units in self.moves if at >= self.counted_at)
        return self.counted + since + self.shortfall

    def count(self, on_hand, when):
        self.counted, self.counted_at, self.shortfall = on_hand, when, 0
        self.shortfall = max(0, -self.on_hand)


@dataclass
class Line:
    components: dict
    parts: dict = field(default_factory=dict)
    """The tracked units that one of this line takes."""
    quantity: int = 0
    fulfilled: int = 0
    shipped_from: Counter = field(default_factory=Counter)
    back: Counter = field(default_factory=Counter)
    """The units that have been returned, part by part. A loose line is its own one part."""
    placed: Counter = field(default_factory=Counter)
    waiting: list = field(default_factory=list)
    """A ticket for each backordered unit. Lower tickets are older."""
    let_go: Counter = field(default_factory=Counter)
    """What was placed when the order was released, and has not been reported as shipped since."""

    @property
    def unshipped(self):
        return self.quantity - self.fulfilled

    def recipe(self, sku):
        return self.components or {sku: 1}

    def returned(self, sku):
        return min(self.back[part] // n for part, n in self.recipe(sku).items())


@dataclass
class Order:
    id: str
    customer: str | None
    ttl: int
    locations: list | None
    split: bool
    state: str = "expired"
    paid: bool = False
    version: int = 0
    deadline: float | None = None
    lines: dict = field(default_factory=dict)
    token: str | None = None
    locked_until: float = 0
    fence: int = 0
    confirmed_from: int | None = None
    last_amendment: tuple | None = None
    resized_at: float = float("-inf")
    moved_at: float = float("-inf")

    def bought(self):
        """What counts towards limits per customer, by SKU."""
        total, gone = Counter(), self.state in ("released", "expired")
        for sku, line in self.lines.items():
            sold = line.fulfilled if gone else line.quantity
            total[sku] += sold - line.returned(sku)
            total.update({part: n * sold - line.back[part] for part, n in line.components.items()})
        return total


class Books:
    def __init__(self):
        self.now = 0.0
        self.policies, self.levels, self.orders = {}, {}, {}
        self.locations = {"default": {**DEFAULT_LOCATION, "priority": 0}}
        self.tickets = 0
        self.requests = {}
        """The content and result of each request that has used up an id."""
        self.rate_limit = 100
        self.order_events = []

    def copy(self):
        return pickle.loads(pickle.dumps(self))  # Several times as fast as deepcopy.

    def level(self, sku, location):
        return self.levels.setdefault((sku, location), Level())

    def move(self, sku, location, units, happened_at):
        level = self.level(sku, location)
        level.moves.append((happened_at or self.now, units))
        if happened_at and happened_at >= level.counted_at and units > 0:
            level.shortfall = max(0, level.shortfall - units)

    def on_hand(self, sku, location):
        return self.levels.get((sku, location), Level()).on_hand

    def lines_taking(self, sku):
        lines = (line for order in self.orders.values() for line in order.lines.values())
        return [line for line in lines if sku in line.parts]

    def reserved(self, sku, location):
        return sum(line.placed[location] * line.parts[sku] for line in self.lines_taking(sku))

    def backordered(self, sku):
        return sum(len(line.waiting) * line.parts[sku] for line in self.lines_taking(sku))

    def free(self, sku, location):
        return self.on_hand(sku, location) - self.reserved(sku, location)

    def spare(self, sku):
        """Over all sellable locations, what no order has a claim on, less the safety stock."""
        free = sum(
            self.free(sku, code) for code, each in self.locations.items() if each["sellable"]
        )
        return free - self.backordered(sku) - self.policies[sku]["safety_stock"]

    def is_stocked(self, sku):
        policy = self.policies.get(sku, DEFAULT_POLICY)
        return policy["tracked"] and not policy["components"]

    def is_kit(self, sku):
        return bool(self.policies.get(sku, DEFAULT_POLICY)["components"])

    def tracked_parts(self, sku, components):
        return {p: n for p, n in (components or {sku: 1}).items() if self.policies[p]["tracked"]}

    def allowed(self, named):
        """The locations that an order may take from, best first."""
        ranked = sorted(self.locations, key=lambda code: self.locations[code]["priority"])
        codes = named or [code for code in ranked if not self.locations[code]["explicit_only"]]
        return [code for code in dict.fromkeys(codes) if self.locations[code]["sellable"]]

    def is_repeat(self, key, content):
        """Uses up the id if it is new."""
        refuse_if(id_reused=key in self.requests and self.requests[key]["content"] != content)
        repeat = key in self.requests
        self.requests.setdefault(key, {"content": content})
        return repeat

    def must_know(self, skus=(), locations=()):
        refuse_if(
            unknown_sku=set(skus) - set(self.policies),
            unknown_location=set(locations or ()) - set(self.locations),
        )
