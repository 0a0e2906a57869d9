"""The model's backorder queue: oldest first, and an order that must wait keeps its claim."""

from collections import Counter

from tests.model.orders import changed


def _queue(books):
    units = [
        (ticket, order, line)
        for order in books.orders.values()
        for line in order.lines.values()
        for ticket in line.waiting
    ]
    return sorted(units, key=lambda unit: unit[0])


def _sources(books, order):
    held_at = [at for line in order.lines.values() for at in line.placed.elements()]
    return books.allowed(held_at[:1] if held_at and not order.split else order.locations)


def _unallocated(books, sku):
    return books.spare(sku) + books.backordered(sku)


def _location(books, order, line, claimed):
    if any(_unallocated(books, part) - claimed[part] < n for part, n in line.parts.items()):
        return None
    for at in _sources(books, order):
        if all(books.free(part, at) >= n for part, n in line.parts.items()):
            return at
    return None


def cover(books):
    """Covers every unit that can be. Gives the lines that it served."""
    claimed, served = Counter(), {}
    for ticket, order, line in _queue(books):
        if at := _location(books, order, line, claimed):
            line.waiting.remove(ticket)
            line.placed[at] += 1
            served[ticket] = order, line
        else:
            claimed.update(line.parts)
    for order, _ in served.values():
        changed(books, order, "amended")
    return [line for _, line in served.values()]
