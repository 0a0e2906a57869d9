"""Ending tasks."""

import asyncio
from collections.abc import Collection, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")

_AGAIN_SECONDS = 0.1


async def cancel(tasks: Collection[asyncio.Task[None]]) -> None:
    """Insists, since Python 3.11's `wait_for` drops a cancellation that comes with its result."""
    while running := [task for task in tasks if not task.done()]:
        for task in running:
            task.cancel()
        await asyncio.wait(running, timeout=_AGAIN_SECONDS)


async def first_success(attempts: Collection[Coroutine[Any, Any, T]]) -> T:
    """Runs them together, and ends the rest when one succeeds. Raises the last one's failure."""
    tasks = [asyncio.create_task(attempt) for attempt in attempts]
    try:
        finishing = iter(asyncio.as_completed(tasks))
        for _ in tasks[1:]:
            with suppress(Exception):
                return await next(finishing)
        return await next(finishing)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
