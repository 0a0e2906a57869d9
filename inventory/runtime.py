"""The only wiring: from settings to connections, and from connections to the application."""

import gc
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from inventory import logs
from inventory.contract import limits
from inventory.embedded.servers import attach
from inventory.engine.connection import Engine
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.migrate import migrate
from inventory.service.process import Service
from inventory.settings import ServerUrls, Settings, SetupError
from inventory.telemetry import tracing
from inventory.workers.background import background_work

if TYPE_CHECKING:
    from litestar.plugins import PluginProtocol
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


def worker_app(urls: ServerUrls, settings: Settings, plugins: Sequence[str] = ()) -> "ASGIApp":
    """Runs in each worker process of `inventory serve`."""
    # Other commands start faster without Litestar.
    from inventory.admin.app import Dashboard
    from inventory.api.app import create_app

    logs.configure(settings.log_level)
    service = Service(Engine(urls.redis), Ledger(urls.database), settings.webhook_networks)

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        # Requests make many short-lived objects and few cycles.
        gc.freeze()
        gc.set_threshold(50_000)
        try:
            async with background_work(service, settings.event_days or limits.EVENT_DAYS):
                yield
        finally:
            await service.close()

    app = create_app(service, [Dashboard(), *map(load_plugin, plugins)], lifespan=[lifespan])
    return tracing.traced(app) if settings.tracing else app


def load_plugin(name: str) -> "PluginProtocol":
    from litestar.plugins import InitPluginProtocol

    try:
        plugin = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise SetupError(f"Cannot load the plugin {name}: {error}.") from None
    if isinstance(plugin, type) or not isinstance(plugin, InitPluginProtocol):
        raise SetupError(f"{name} is not an instance of a Litestar plugin with `on_app_init`.")
    return plugin
