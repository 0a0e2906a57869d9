import asyncio
from contextlib import suppress

from inventory import runtime
from inventory.workers.background import background_work


async def test_background_work_stops_even_if_a_cancellation_is_lost(deployment, monkeypatch):
    """Python 3.11's `wait_for` loses one when the answer comes at the same moment."""
    started = asyncio.Event()

    async def deaf_once():
        if not started.is_set():
            started.set()
            with suppress(asyncio.CancelledError):
                await asyncio.sleep(60)

    async def start_and_stop():
        async with background_work(service):
            await started.wait()

    async with runtime.connect(deployment.urls) as service:
        monkeypatch.setattr(service.keyring, "drop_revoked", deaf_once)
        done, _ = await asyncio.wait([asyncio.create_task(start_and_stop())], timeout=20)
        assert done
