"""The model's one meaning of `available`, and the lists and alerts that follow from it."""

from typing import NamedTuple

from tests.model.placing import whole_units


def _is_for_sale(books, sku):
    return all(books.policies[each]["active"] for each in (sku, *books.policies[sku]["components"]))


def offer(books, sku, named=None):
    """What an order could take, found by placing its units one at a time. None is no limit."""
    if not _is_for_sale(books, sku):
        return 0
    parts = books.tracked_parts(sku, books.policies[sku]["components"])
    return whole_units(books, parts, books.allowed(named))


def available(books, sku):
    """The offer, except that it goes below zero by units which are backordered or short."""
    offered = offer(books, sku)
    if offered != 0 or not books.is_stocked(sku) or not _is_for_sale(books, sku):
        return offered
    waiting = books.backordered(sku)
    short = sum(max(0, -books.free(sku, at)) for at in books.allowed(list(books.locations)))
    on_the_web = sum(books.free(sku, at) for at in books.allowed(None)) - waiting
    return max(-waiting - short, min(0, books.spare(sku), on_the_web))


def _can_be_low(books, sku):
    return books.is_stocked(sku) and _is_for_sale(books, sku)


def _is_low(books, sku, figure):
    return _can_be_low(books, sku) and figure < books.policies[sku]["low_stock_threshold"]


def _is_out(figure):
    return figure is not None and figure <= 0


def _short_at(books, sku):
    return {at for at in books.locations if books.free(sku, at) < 0}


def listed(books, location=None, **filters):
    """The SKUs that a filtered list should show."""

    def facts(sku):
        figure = offer(books, sku, [location]) if location else available(books, sku)
        active, short = books.policies[sku]["active"], _short_at(books, sku)
        return {
            "active": active,
            "low": _is_low(books, sku, figure),
            "out": _is_out(figure) and (_can_be_low(books, sku) if location else active),
            "short": location in short if location else bool(short),
        }

    there = [sku for sku in books.policies if not location or (sku, location) in books.levels]
    return sorted(sku for sku in there if filters.items() <= facts(sku).items())


class Alert(NamedTuple):
    type: str
    sku: str
    location: str
    stock: object
    """An ellipsis where the contract leaves the figure open."""

    def open(self):
        return self._replace(stock=...)


_OPPOSITES = {"stock.low": "stock.recovered", "stock.out": "stock.back_in"}


def net(alerts):
    """What is left of them when good news and the bad news that follows it cancel out."""
    left = []
    for alert in map(Alert.open, alerts):
        if (undone := alert._replace(type=_OPPOSITES.get(alert.type))) in left:
            left.remove(undone)
        else:
            left.append(alert)
    return left


def alerts(before, after):
    for sku in before.policies:
        was, now = available(before, sku), available(after, sku)
        was_low, is_low = _is_low(before, sku, was), _is_low(after, sku, now)
        crossed = {
            "low": is_low and not was_low,
            "recovered": was_low and not is_low and _can_be_low(after, sku),
            "out": _is_out(now) and not _is_out(was),
            "back_in": _is_out(was) and not _is_out(now),
        }
        yield from (Alert(f"stock.{kind}", sku, "", now) for kind in crossed if crossed[kind])
        for at in _short_at(after, sku) - _short_at(before, sku):
            yield Alert("stock.short", sku, at, now)
