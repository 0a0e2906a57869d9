"""Where the marks of a chart go. Places are percentages, so that it fits any screen unscaled."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from inventory.admin import limits
from inventory.admin.rendering import number
from inventory.ledger.stock.trends import Reading

_GRID_STEPS = 4
_BAR_SHARE = 0.72
_ROOM_AFTER = 1.04  # Without it, a change made just now would hide in the edge.
_TIME_LABELS = (10, 37, 63, 90)


class Label(NamedTuple):
    place: float
    text: str


class Bar(NamedTuple):
    x: float
    width: float
    height: float
    title: str


class Chart(NamedTuple):
    grid: list[Label]
    times: list[Label]
    bars: Sequence[Bar] = ()
    lines: Sequence[str] = ()


def bar_chart(labels: Sequence[str], counts: Sequence[int]) -> Chart:
    top, grid = _scale(min(max(counts), limits.COUNTED_IN_BAR))
    slot = 100 / len(counts)
    bars = [
        Bar(
            round(slot * (at + (1 - _BAR_SHARE) / 2), 2),
            round(slot * _BAR_SHARE, 2),
            round(100 * min(count, top) / top, 2),
            f"{label}: {number(count, limits.COUNTED_IN_BAR)}",
        )
        for at, (label, count) in enumerate(zip(labels, counts, strict=True))
    ]
    labelled = (int(place / slot) for place in _TIME_LABELS)
    return Chart(grid, [Label(round(slot * (at + 0.5), 2), labels[at]) for at in labelled], bars)


def level_chart(readings: Sequence[Reading], now: datetime) -> Chart:
    """Two stepped lines, on hand and reserved, which run on until now."""
    top, grid = _scale(max(max(each.on_hand, each.reserved) for each in readings))
    start = readings[0].at
    span = max(max(now, readings[-1].at) - start, timedelta(milliseconds=1)) * _ROOM_AFTER
    # Of the readings that share a place, the last one stands.
    placed = {round(100 * ((each.at - start) / span), 1): each for each in readings}
    on_hand = _steps({x: each.on_hand / top for x, each in placed.items()})
    reserved = _steps({x: each.reserved / top for x, each in placed.items()})
    style = "%-d %b" if span.days >= 4 else "%a %H:%M" if span.days else "%H:%M"
    style += ":%S" if span < timedelta(minutes=5) else ""
    times = [
        Label(place, (start + span * place / 100).astimezone(now.tzinfo).strftime(style))
        for place in _TIME_LABELS
    ]
    return Chart(grid, times, lines=(on_hand, reserved))


def _steps(heights: dict[float, float]) -> str:
    (_, first), *rest = ((x, round(100 * (1 - height), 1)) for x, height in heights.items())
    return f"M0 {first}" + "".join(f"H{x}V{y}" for x, y in rest) + "H100"


def _scale(highest: int) -> tuple[int, list[Label]]:
    """The top of the axis, and grid lines at round, whole numbers."""
    least = max(1, highest / _GRID_STEPS)
    power = 10 ** math.floor(math.log10(least))
    step = next(power * each for each in (1, 2, 5, 10) if power * each >= least)
    top = step * max(1, math.ceil(highest / step))
    values = range(0, top + 1, step)
    return top, [Label(round(100 - 100 * value / top, 2), _short(value)) for value in values]


def _short(value: int) -> str:
    for suffix, size in (("T", 10**12), ("B", 10**9), ("M", 10**6), ("k", 10**3)):
        if value >= size:
            return f"{value / size:g}{suffix}"
    return str(value)
