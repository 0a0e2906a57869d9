"""The model's rules for goods that leave and come back, in the manner of those for orders."""

from collections import Counter, defaultdict

from tests.model.books import Line, Refused, refuse_if, summed
from tests.model.orders import changed, finish, lock_guards


def fulfil(books, order, id, lines=(), lock_token=None, location=None, shipped_at=None):
    if books.is_repeat(("fulfil", order.id, id), (summed(lines), location, shipped_at)):
        return 200
    late = order.state == "released" and order.paid and shipped_at
    refuse_if(
        **lock_guards(books, order, lock_token),
        not_confirmed=order.state not in ("confirmed", "fulfilled") and not late,
        unknown_location=location and location not in books.locations,
    )
    held = {sku: line.let_go if late else line.placed for sku, line in order.lines.items()}
    left = Counter(
        {
            sku: held[sku].total() if late and line.parts else line.unshipped
            for sku, line in order.lines.items()
        }
    )
    places = {at for each in held.values() for at in each.elements()}
    if not lines and location in places and len(places) > 1:
        raise Refused("invalid_request", field="lines")
    if shipped_at and not lines and shipped_at < order.resized_at:
        raise Refused("invalid_request", field="lines")
    if shipped_at and not location and shipped_at < order.moved_at:
        raise Refused("invalid_request", field="location")
    wanted = summed(lines) or +left
    refuse_if(exceeds_reserved=not wanted or wanted - left)
    for sku, units in wanted.items():
        _ship(books, order.lines[sku], held[sku], units, location, shipped_at)
    refuse_if(insufficient_on_hand=any(level.on_hand < 0 for level in books.levels.values()))
    changed(books, order, "shipped")
    if not late:
        finish(order)
    return 201


def _ship(books, line, held, units, location, shipped_at):
    refuse_if(insufficient_on_hand=line.parts and units > held.total())
    line.fulfilled += units
    for at in sorted(held.elements(), key=lambda at: at != location)[:units]:
        held -= Counter([at])
        line.shipped_from[location or at] += 1
        for part, n in line.parts.items():
            books.move(part, location or at, -n, shipped_at)


def take_back(books, order, id, lines, restock=True, location=None, happened_at=None):
    content = summed(lines), restock, location or "default", happened_at
    if books.is_repeat(("return", order.id, id), content):
        return 200
    books.must_know(locations=location and [location])
    coming = _share_out(order, summed(lines))
    for sku, parts in coming.items() if restock else ():
        line = order.lines[sku]
        for part in parts.keys() & line.parts.keys():
            shelves = {location: parts[part]} if location else _origins(line, part, parts[part])
            refuse_if(not_stocked=books.is_kit(part))
            for at, units in shelves.items():
                books.move(part, at, units, happened_at)
    changed(books, order, "returned")
    return 201


def _share_out(order, wanted):
    """Books each unit to a line, and gives the units of each part that each line got."""
    coming = defaultdict(Counter)

    def book(part, skus):
        for sku in skus:
            line = order.lines[sku]
            if line.back[part] < line.fulfilled * line.recipe(sku).get(part, 0):
                line.back[part] += 1
                coming[sku][part] += 1
                return
        raise Refused("exceeds_fulfilled")

    kits = [sku for sku, line in order.lines.items() if line.components]
    loose = [sku for sku in order.lines if sku not in kits]
    for sku in sorted(wanted.elements(), key=lambda sku: sku not in kits):
        for part in Counter(order.lines.get(sku, Line({})).recipe(sku)).elements():
            book(part, [sku] if sku in kits else loose + kits)
    return coming


def _origins(line, part, units):
    shipped = {at: n * line.parts[part] for at, n in line.shipped_from.items()}
    if len(shipped) == 1:
        return dict.fromkeys(shipped, units)
    if units != sum(shipped.values()):
        raise Refused("invalid_request", field="location")
    return shipped
