"""Times one step of the write path, for metrics and traces alike."""

import time
from collections.abc import Iterable
from typing import Any

from inventory.telemetry import metrics, tracing


class Step:
    def __init__(self, name: str, scripts: Iterable[str] = ()) -> None:
        self._name, self._scripts, self._span = name, scripts, tracing.span(name)

    def __enter__(self) -> None:
        self._span.__enter__()
        self._started = time.perf_counter()

    def __exit__(self, *failure: Any) -> None:
        seconds = time.perf_counter() - self._started
        metrics.observe(metrics.STEP_SECONDS, seconds, self._name)
        for script in self._scripts:
            metrics.observe(metrics.SCRIPT_SECONDS, seconds, script)
        self._span.__exit__(*failure)
