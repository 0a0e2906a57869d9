"""Prometheus metrics. No label names a store, a SKU or an order, so their number is fixed."""

import asyncio
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from inventory import settings
from inventory.telemetry import files

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5)
_FLUSH_SECONDS = 0.1
_FAILING_CODES = ("internal_error", "unavailable")

files.share()


class _Histogram(Histogram):
    def observe_all(self, values: list[float]) -> None:
        """Uses the library's protected fields, since it has no way to observe many values.

        `observe` takes 3.6 µs a value, 6% of a reservation's CPU in the API, and this takes 0.05.
        A test holds the two to the same result.
        """
        values, counted = sorted(values), 0
        self._sum.inc(sum(values))
        for bound, bucket in zip(self._upper_bounds, self._buckets, strict=True):
            if (upto := bisect_right(values, bound)) > counted:
                bucket.inc(upto - counted)
                counted = upto


REQUEST_SECONDS = _Histogram(
    "inventory_request_seconds",
    "Time to answer an HTTP request. `code` is `ok` or the refusal's.",
    ["route", "code"],
    buckets=_SECONDS,
)
OUTCOMES = Counter(
    "inventory_outcomes",
    "What scripts decided, for each order of a batch too. `code` is `ok` or the refusal's.",
    ["script", "code"],
)
BATCH_SIZE = _Histogram(
    "inventory_batch_size",
    "Requests that shared a commit.",
    buckets=(1, 2, 5, 10, 25, 50, 100, 250, 500),
)
STEP_SECONDS = _Histogram(
    "inventory_step_seconds", "A batch's recall, decide and commit.", ["step"], buckets=_SECONDS
)
SCRIPT_SECONDS = _Histogram(
    "inventory_script_seconds",
    "The round trip of the pipeline that a script was called in.",
    ["script"],
    buckets=_SECONDS,
)
SCRIPT_ERRORS = Counter("inventory_script_errors", "Script calls that failed.", ["script"])
FAILURES = Counter(
    "inventory_failures",
    "Answers of 500 and 503, and failed script calls. It starts at zero, so the first one shows.",
    ["kind"],
)
EXPIRY_LATENESS = _Histogram(
    "inventory_expiry_lateness_seconds",
    "How long after its deadline the oldest hold of a sweep was back.",
    buckets=(*_SECONDS[3:], 10, 60),
)
GENERATION_CHANGES = Counter(
    "inventory_generation_changes",
    "Times that a worker found a store's generation ended.",
    ["reason"],
)


# Each change to a shared metric costs several microseconds, so the busy ones are noted in lists
# and written a moment later, a bucket at a time.
_observed: defaultdict[tuple[_Histogram, tuple[str, ...]], list[float]] = defaultdict(list)
_outcomes: defaultdict[str, list[str]] = defaultdict(list)


def observe(metric: _Histogram, value: float, *labels: str) -> None:
    if not _observed:
        asyncio.get_running_loop().call_later(_FLUSH_SECONDS, _flush)
    _observed[metric, labels].append(value)


def count_outcomes(script: str, codes: list[str]) -> None:
    """Written with the next observations, which every batch makes."""
    _outcomes[script] += codes


def count_script_error(script: str) -> None:
    SCRIPT_ERRORS.labels(script).inc()
    FAILURES.labels("script_error").inc()


def _start_at_zero() -> None:
    for kind in (*_FAILING_CODES, "script_error"):
        FAILURES.labels(kind).inc(0)


_start_at_zero()


def _flush() -> None:
    if files.renew_if_gone():
        _start_at_zero()
    for (metric, labels), values in _observed.items():
        (metric.labels(*labels) if labels else metric).observe_all(values)
        if metric is REQUEST_SECONDS and labels[1] in _FAILING_CODES:
            FAILURES.labels(labels[1]).inc(len(values))
    for script, codes in _outcomes.items():
        for code in set(codes):
            OUTCOMES.labels(script, code).inc(codes.count(code))
    _observed.clear()
    _outcomes.clear()


class _Gauges(Collector):
    def __init__(self, gauges: Iterable[tuple[str, str, float]]) -> None:
        self._families = [GaugeMetricFamily(*gauge) for gauge in gauges]

    def collect(self) -> Iterable[GaugeMetricFamily]:
        return self._families


def exposition(gauges: Iterable[tuple[str, str, float]]) -> bytes:
    """Every worker's metrics summed, and these gauges, each a name, a meaning and a value."""
    _flush()
    registry: Collector = REGISTRY
    if folder := settings.metrics_folder():
        registry = MultiProcessCollector(CollectorRegistry(), folder)  # type: ignore[no-untyped-call]
    return generate_latest(registry) + generate_latest(_Gauges(gauges))
