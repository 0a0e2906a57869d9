"""Orders over time. The past does not change, so a worker counts each bar only once."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from inventory.admin import limits
from inventory.ledger.database.connection import Ledger
from inventory.ledger.stock import trends


class Period(NamedTuple):
    name: str
    bars: int
    step: timedelta
    style: str

    def edges(self, now: datetime) -> list[datetime]:
        """In UTC. The last bar is the one that `now` is in, and days are those of its zone."""
        midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
        # Days go by the wall clock, which is how Python adds within a zone. Hours must not.
        last = midnight if self.step.days else now.astimezone(UTC) - (now - midnight) % self.step
        return [(last + self.step * at).astimezone(UTC) for at in range(1 - self.bars, 2)]


PERIODS = {
    "hour": Period("Hour", 60, timedelta(minutes=1), "%H:%M"),
    "day": Period("24 hours", 24, timedelta(hours=1), "%H:%M"),
    "month": Period("30 days", 30, timedelta(days=1), "%-d %b"),
}

_settled: dict[tuple[int, datetime, datetime], int] = {}


async def between(ledger: Ledger, store_id: int, edges: list[datetime], now: datetime) -> list[int]:
    bars = [(store_id, start, end) for start, end in pairwise(edges)]
    known = next(at for at, bar in enumerate(bars) if bar not in _settled or bar == bars[-1])
    counts = [_settled[bar] for bar in bars[:known]]
    counts += await trends.orders_between(
        ledger, store_id, edges[known:], limits.COUNTED_IN_BAR + 1
    )
    if len(_settled) > limits.REMEMBERED_BARS:
        _settled.clear()
    before = now.astimezone(UTC) - timedelta(seconds=limits.SETTLED_SECONDS)
    _settled.update((bar, n) for bar, n in zip(bars, counts, strict=True) if bar[2] < before)
    return counts
