"""The model's choice of where units come from. It places them one at a time."""

from collections import Counter

from tests.model.books import Refused


class Supply:
    """What one order may have of a SKU, worked out while it still holds its old lines."""

    def __init__(self, books, old_lines, sku, force):
        policy = books.policies[sku]
        own = [line for line in old_lines.values() if sku in line.parts]
        sellable = books.allowed(list(books.locations))
        held = {at: sum(line.placed[at] * line.parts[sku] for line in own) for at in sellable}
        spare = books.spare(sku) + (policy["safety_stock"] if force else 0)
        self.limit = float("inf") if force else policy["backorder_limit"]
        self.backordered = books.backordered(sku)
        self.waiting = sum(len(line.waiting) * line.parts[sku] for line in own)
        self.shelves = {at: max(0, books.free(sku, at)) + held[at] for at in sellable}
        self.budget = sum(held.values()) + max(0, spare + self.waiting)
        self.most = sum(held.values()) + self.waiting + max(0, spare + self.limit)

    def reach(self, locations):
        return min(self.budget, sum(self.shelves[at] for at in locations))

    def room(self, locations):
        """Backorders use up the limit, unless stock is held back for them at these locations."""
        held_back = sum(self.shelves[at] for at in locations) - self.reach(locations)
        return max(0, self.limit - max(0, self.backordered - held_back))


def place(books, order, lines, force):
    """Fills in the holdings of `lines`, which are to replace the order's."""
    demand = Counter()
    for line in lines.values():
        demand.update({part: n * line.unshipped for part, n in line.parts.items()})
    supply = {sku: Supply(books, order.lines, sku, force) for sku in demand}
    locations = _locations(books.allowed(order.locations), order.split, demand, supply)
    room = {sku: each.room(locations) for sku, each in supply.items()}
    _refuse_shortages(
        (sku, demand[sku], min(each.most, each.reach(locations) + each.waiting + room[sku]))
        for sku, each in supply.items()
    )
    shortages = []
    for sku, line in sorted(lines.items(), key=lambda item: not item[1].components):
        line.placed = _take(supply, line.parts, line.unshipped, locations)
        more = _unplaced(line) - len(line.waiting)
        part = next((p for p, n in line.parts.items() if room[p] >= more * n), None)
        if more > 0 and part:
            room[part] -= more * line.parts[part]
        elif more > 0:
            shortages.append((sku, line.unshipped, line.unshipped - more))
    _refuse_shortages(shortages)
    for line in lines.values():
        books.tickets += 1
        line.waiting = (line.waiting + [books.tickets] * _unplaced(line))[: _unplaced(line)]


def _unplaced(line):
    return line.unshipped - line.placed.total() if line.parts else 0


def _locations(allowed, split, demand, supply):
    for at in allowed:
        if all(supply[sku].reach([at]) >= units for sku, units in demand.items()):
            return [at]
    if split or not allowed:
        return allowed

    def serves(at):
        return sum(min(units, supply[sku].shelves[at]) for sku, units in demand.items())

    return [max(allowed, key=serves)]


def _take(supply, parts, wanted, locations):
    placed = Counter()
    for at in locations if parts else ():
        while placed.total() < wanted and all(supply[p].reach([at]) >= n for p, n in parts.items()):
            placed[at] += 1
            for part, n in parts.items():
                supply[part].shelves[at] -= n
                supply[part].budget -= n
    return placed


def _refuse_shortages(candidates):
    shortages = [
        {"sku": sku, "requested": requested, "available": available}
        for sku, requested, available in candidates
        if requested > available
    ]
    if shortages:
        raise Refused("insufficient_stock", shortages=shortages)


def trim(line, units):
    """Keeps the first `units`: the placed ones, then those that have waited longest."""
    line.placed = Counter(list(line.placed.elements())[:units])
    line.waiting = line.waiting[: units - line.placed.total()]


def whole_units(books, parts, locations):
    """How many of something an order could have from these locations, without backorders."""
    if not parts:
        return None

    supply = {part: Supply(books, {}, part, force=False) for part in parts}
    return _take(supply, parts, float("inf"), locations).total()
