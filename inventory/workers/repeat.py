"""Runs a background task for as long as the process lives."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import structlog

from inventory.contract.refusals import Unavailable

log = structlog.get_logger()

_AFTER_A_BUG_SECONDS = 1.0


async def repeat(
    name: str,
    step: Callable[[], Awaitable[object]],
    seconds: float,
    wake: asyncio.Event | None = None,
) -> None:
    """Calls `step` every `seconds`, or sooner when woken. Logs an outage once."""
    wake = wake or asyncio.Event()
    away = False
    while True:
        wake.clear()
        try:
            await step()
        except Unavailable as error:
            if not away:
                log.warning("task_waiting", task=name, cause=error.cause, error=error.error)
            away = True
        except Exception:
            log.exception("task_failed", task=name)
            await asyncio.sleep(_AFTER_A_BUG_SECONDS)
        else:
            if away:
                log.info("task_resumed", task=name)
            away = False
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await wake.wait()
