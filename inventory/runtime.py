"""The only wiring: from settings to connections, and from connections to the application."""

import asyncio
import gc
import os
import signal
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import TYPE_CHECKING

from inventory import logs
from inventory.contract import limits
from inventory.embedded.servers import attach
from inventory.engine.connection import Engine
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.migrate import migrate
from inventory.service.process import Service
from inventory.settings import ServerUrls, Settings
from inventory.telemetry import tracing
from inventory.workers.background import background_work

if TYPE_CHECKING:
    from litestar.types import ASGIApp


@contextmanager
def servers(settings: Settings) -> Iterator[ServerUrls]:
    """The servers that the settings name, or else the embedded ones, running for the block."""
    if settings.urls:
        yield settings.urls
    else:
        with attach(settings.data_dir, settings.cache_dir) as urls:
            yield urls


@asynccontextmanager
async def connect(
    urls: ServerUrls, *, upgrade: bool = False, check_schema: bool = True
) -> AsyncIterator[Service]:
    """A service with no background work, on a database that is at this release's schema."""
    service = Service(Engine(urls.redis), Ledger(urls.database))
    try:
        if check_schema:
            await migrate(service.ledger, upgrade=upgrade)
        yield service
    finally:
        await service.close()


def worker_app(urls: ServerUrls, settings: Settings, supervisor: int) -> "ASGIApp":
    """Runs in each worker process of `inventory serve`."""
    # Other commands start faster without Litestar.
    from inventory.admin.app import with_dashboard
    from inventory.api.app import create_app

    logs.configure(settings.log_level)
    service = Service(Engine(urls.redis), Ledger(urls.database), settings.webhook_networks)

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        watch = asyncio.create_task(_stop_without(supervisor))
        _announce_stop(service.stopping)
        # Requests make many short-lived objects and few cycles.
        gc.freeze()
        gc.set_threshold(50_000)
        try:
            async with background_work(service, settings.event_days or limits.EVENT_DAYS):
                yield
        finally:
            watch.cancel()
            await service.close()

    app = create_app(service, lifespan)
    return with_dashboard(tracing.traced(app) if settings.tracing else app, service)


def _announce_stop(stopping: asyncio.Event) -> None:
    """Granian ends the lifespan only after every answer has ended, which a stream never would."""
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        # Granian's own handler still runs: the loop hears of signals through its wake-up socket.
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopping.set))
        signal.siginterrupt(number, False)


async def _stop_without(supervisor: int) -> None:
    """A worker that outlived a killed supervisor would keep the port from the next start."""
    while os.getppid() == supervisor:  # noqa: ASYNC110 (no event announces it)
        await asyncio.sleep(0.1)
    signal.raise_signal(signal.SIGTERM)
