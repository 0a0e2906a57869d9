"""Ending tasks."""

import asyncio
from collections.abc import Collection

_AGAIN_SECONDS = 0.1


async def cancel(tasks: Collection[asyncio.Task[None]]) -> None:
    """Insists, since Python 3.11's `wait_for` drops a cancellation that comes with its result."""
    while running := [task for task in tasks if not task.done()]:
        for task in running:
            task.cancel()
        await asyncio.wait(running, timeout=_AGAIN_SECONDS)
