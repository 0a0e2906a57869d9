"""`inventory serve`."""

import os
import shlex
import socket
import tempfile
import threading
import time
from functools import partial

import click

from inventory import settings

# The workers of a supervisor that was killed take a moment to notice.
_PORT_PATIENCE_SECONDS = 2.0


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
@click.option("--workers", type=click.IntRange(min=1), default=1, show_default=True)
@click.option(
    "--plugin", "plugins", multiple=True, metavar="MODULE:NAME", help="A Litestar plugin to add."
)
def serve(host: str, port: int, workers: int, plugins: tuple[str, ...]) -> None:
    """Migrate, then run the API and the background work."""
    import uvloop

    from inventory import logs, runtime
    from inventory.api.server import workers as server
    from inventory.telemetry import tracing

    config = settings.load()
    logs.configure(config.log_level)
    if config.tracing:
        tracing.check_installed()
    for name in plugins:
        runtime.load_plugin(name)
    address = _free_address(host, port)
    with runtime.servers(config) as urls:
        first_key = uvloop.run(_prepare(config, urls))
        ended = threading.Event()
        greeting = _greeting(config, address, port, first_key)
        greeter = threading.Thread(target=_greet, args=(address, port, greeting, ended))
        greeter.start()
        try:
            # Traces and plugins see a request through ASGI, which the fast lane leaves out.
            fast_lane = not (config.tracing or plugins)
            app = partial(runtime.worker_app, urls, config, plugins)
            with tempfile.TemporaryDirectory(prefix="inventory-metrics-") as folder:
                settings.share_metrics(folder)
                server.supervise(server.config(app, fast_lane), (address, port), workers)
        finally:
            ended.set()
            greeter.join()


def _free_address(host: str, port: int) -> str:
    """Workers share their port, and would share it with another service's workers too."""
    give_up = time.monotonic() + _PORT_PATIENCE_SECONDS
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda each: each[0])  # IPv4, where there are both.
        while True:
            try:
                with socket.create_server(address, family=family):
                    return str(address[0])
            except OSError as error:
                if time.monotonic() > give_up:
                    raise OSError(error.errno, os.strerror(error.errno or 0)) from None
                time.sleep(0.1)
    except OSError as error:
        raise settings.SetupError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from None


async def _prepare(config: settings.Settings, urls: settings.ServerUrls) -> str | None:
    """Migrates and loads the scripts. Gives the admin key if this start made one."""
    from inventory import runtime
    from inventory.ledger.access import keys

    async with runtime.connect(urls, upgrade=True) as service:
        await service.engine.load_scripts()
        store_id = await service.default_store_id()
        await keys.set_from_environment(service.ledger, store_id, config.admin_key)
        if not config.admin_key:
            return await keys.create_first(service.ledger, store_id)
        if not await service.keyring.identify(config.admin_key.encode()):
            raise settings.SetupError("INVENTORY_ADMIN_KEY has been revoked. Set another.")
        return None


def _greet(address: str, port: int, greeting: str, ended: threading.Event) -> None:
    """Waits until the greeting's commands will work. A new key is shown even if they never do."""
    while not ended.wait(0.02):
        try:
            socket.create_connection((_reachable(address), port), timeout=1).close()
            break
        except OSError:
            continue
    click.echo(greeting)


def _reachable(address: str) -> str:
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)


def _greeting(config: settings.Settings, address: str, port: int, key: str | None) -> str:
    from inventory.contract.events import ALERT_CHANNEL
    from inventory.embedded.layout import Layout
    from inventory.embedded.servers import programs

    host = _reachable(address)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    lines = [f"inventory is serving on {url}"]
    if not config.urls:
        layout = Layout(config.data_dir)
        cli = [str(programs(config.cache_dir) / "redis-cli"), "-s", str(layout.redis_socket)]
        lines += [
            f"Data is in {config.data_dir}",
            f"To hear stock alerts, subscribe to {ALERT_CHANNEL} on {layout.urls().redis}:",
            f"  {shlex.join(cli)} subscribe {ALERT_CHANNEL}",
        ]
    if key:
        curl = f"  curl -H 'Authorization: Bearer {key}' {url}/v1"
        shirts = '"lines":[{"sku":"TEE-M","quantity":%d}]'
        lines += [
            f"\nAdmin key, shown only this once: {key}",
            "Stock ten shirts, and reserve two:",
            f"""{curl}/restocks -d '{{"id":"first",{shirts % 10}}}'""",
            f"""{curl}/reservations -d '{{"order_id":"1001",{shirts % 2}}}'""",
        ]
    return "\n".join(lines)
