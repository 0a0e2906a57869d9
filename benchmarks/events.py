"""How soon subscribers hear an alert, and what they cost checkout: `python -m benchmarks.events`.

A delay runs from just before the request that causes the alert, so it includes the commit. The
subscribers and the load share the machine with the service.
"""

import asyncio
import json
import math
import os
import re
import resource
import socket
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import aiohttp
import click
import uvloop
from aiohttp import web
from redis.asyncio import Redis

from inventory import settings
from inventory.contract.events import ALERT_CHANNEL, ALERT_TYPES
from inventory.core.tasks import cancel
from inventory.embedded.install import install
from inventory.embedded.layout import Layout

KEY = "key-for-benchmarks"
ALERTS_PER_SECOND = 20
PATIENCE_SECONDS = 60
ORDERS = """
local run, count = nil, 0
function init(arguments) run = arguments[1] end
function request()
  count = count + 1
  local order = '{"order_id":"%s-%d","lines":[{"sku":"plenty","quantity":1}]}'
  return wrk.format("POST", nil, nil, order:format(run, count))
end
"""


class Bench:
    def __init__(self, http: aiohttp.ClientSession, url: str, folder: Path) -> None:
        self.http, self.url, self.folder = http, url, folder
        self.asked_at: dict[str, float] = {}
        self.delays_ms: dict[str, list[float]] = defaultdict(list)

    async def call(self, method: str, path: str, body: object = None) -> Any:
        async with self.http.request(method, path, json=body) as response:
            return await response.json()

    async def restock(self, sku: str, quantity: int) -> None:
        lines = [{"sku": sku, "quantity": quantity}]
        await self.call("POST", "/v1/restocks", {"id": sku, "lines": lines})

    async def raise_alerts(self, seconds: float) -> int:
        """Each takes a new SKU from 10, its threshold, to 9."""

        async def one(sku: str) -> None:
            await self.restock(sku, 10)
            self.asked_at[sku] = time.perf_counter()
            order = {"order_id": sku, "lines": [{"sku": sku, "quantity": 1}]}
            await self.call("POST", "/v1/reservations", order)

        count, first = math.ceil(seconds * ALERTS_PER_SECOND), len(self.asked_at)
        async with asyncio.TaskGroup() as group:
            for number in range(first, first + count):
                group.create_task(one(f"scarce-{number}"))
                await asyncio.sleep(1 / ALERTS_PER_SECOND)
        return count

    def heard(self, way: str, message: bytes) -> None:
        asked_at = self.asked_at[json.loads(message)["sku"]]
        self.delays_ms[way].append((time.perf_counter() - asked_at) * 1000)

    @asynccontextmanager
    async def subscribers(self, streams: int) -> AsyncIterator[None]:
        self.delays_ms.clear()
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self._webhook())
            redis = await stack.enter_async_context(
                Redis.from_url(Layout(self.folder).urls().redis)
            )
            channel = await stack.enter_async_context(redis.pubsub())
            await channel.subscribe(**{ALERT_CHANNEL: lambda m: self.heard("Pub/Sub", m["data"])})
            readers = [asyncio.create_task(channel.run()), asyncio.create_task(self._poll())]
            for _ in range(streams):
                opening = self.http.get(f"/v1/events/stream?types={','.join(ALERT_TYPES)}")
                response = await stack.enter_async_context(opening)
                readers.append(asyncio.create_task(self._read(response)))
            stack.push_async_callback(cancel, readers)
            yield

    async def _read(self, stream: aiohttp.ClientResponse) -> None:
        async for line in stream.content:
            if line.startswith(b"data: "):
                self.heard("SSE", line.removeprefix(b"data: "))

    async def _poll(self) -> None:
        after = "now"
        while True:
            page = await self.call("GET", f"/v1/events?types={','.join(ALERT_TYPES)}&after={after}")
            after = page["next"]
            await asyncio.sleep(1)

    @asynccontextmanager
    async def _webhook(self) -> AsyncIterator[None]:
        async def receive(request: web.BaseRequest) -> web.Response:
            self.heard("webhook", await request.read())
            return web.Response(status=204)

        runner, port = web.ServerRunner(web.Server(receive)), free_port()
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port).start()
        await self.call("POST", "/v1/webhooks", {"id": "w", "url": f"http://127.0.0.1:{port}"})
        try:
            yield
        finally:
            await self.call("DELETE", "/v1/webhooks/w")
            await runner.cleanup()

    async def report_delays(self, title: str, alerts: int, streams: int) -> None:
        expected = {"Pub/Sub": alerts, "SSE": alerts * streams, "webhook": alerts}
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS / 6):
                for way, count in expected.items():
                    while len(self.delays_ms[way]) < count:  # noqa: ASYNC110
                        await asyncio.sleep(0.05)
        click.echo(title)
        for way, count in expected.items():
            delays = sorted(self.delays_ms[way]) or [math.nan]
            p50, p99 = (delays[math.ceil(len(delays) * share) - 1] for share in (0.5, 0.99))
            heard = f"heard {len(self.delays_ms[way])} of {count}"
            click.echo(f"  {way:8} p50 {p50:6.1f} ms  p99 {p99:6.1f} ms  {heard}")

    async def checkout(self, wrk: Path, run: str, seconds: int) -> tuple[float, int]:
        """Orders a second, and the alerts that were raised meanwhile."""
        options = "-t1", "-c64", f"-d{seconds}s", "-H", f"Authorization: Bearer {KEY}"
        target = "-s", self.folder / "orders.lua", f"{self.url}/v1/reservations", "--", run
        process = await asyncio.create_subprocess_exec(
            wrk, *options, *target, stdout=asyncio.subprocess.PIPE
        )
        (output, _), alerts = await asyncio.gather(
            process.communicate(), self.raise_alerts(seconds)
        )
        rate = re.search(rb"Requests/sec:\s*([\d.]+)", output)
        if not rate or b"Non-2xx" in output or b"Socket errors" in output:
            raise click.ClickException(f"Some orders failed:\n{output.decode()}")
        return float(rate[1]), alerts


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@asynccontextmanager
async def serving(folder: Path, workers: int) -> AsyncIterator[Bench]:
    url = f"http://127.0.0.1:{(port := free_port())}"
    environment = {
        **os.environ,
        **dict.fromkeys(("INVENTORY_REDIS_URL", "INVENTORY_DATABASE_URL"), ""),
        "INVENTORY_DATA_DIR": str(folder),
        "INVENTORY_ADMIN_KEY": KEY,
        "INVENTORY_WEBHOOK_ALLOWED_NETWORKS": "127.0.0.1",
    }
    command = sys.executable, "-m", "inventory", "serve", f"--port={port}", f"--workers={workers}"
    server = await asyncio.create_subprocess_exec(
        *command, env=environment, stdout=asyncio.subprocess.PIPE
    )
    if not server.stdout or not await server.stdout.readline():
        raise click.ClickException("The service did not start.")
    try:
        async with aiohttp.ClientSession(
            url,
            connector=aiohttp.TCPConnector(limit=0),
            headers={"Authorization": f"Bearer {KEY}"},
            timeout=aiohttp.ClientTimeout(sock_read=PATIENCE_SECONDS),
            raise_for_status=True,
        ) as http:
            yield Bench(http, url, folder)
    finally:
        server.terminate()
        await server.wait()


async def measure_checkout(bench: Bench, wrk: Path, seconds: int, rounds: int) -> None:
    """Takes turns with and without subscribers, so that a growing ledger favours neither."""
    await bench.restock("plenty", 10**9)
    await bench.checkout(wrk, "warm", 1)
    alone, attached = [], []
    for number in range(rounds):
        alone.append((await bench.checkout(wrk, f"alone-{number}", seconds))[0])
        await asyncio.sleep(0.5)  # Those alerts must be published before anybody subscribes.
        async with bench.subscribers(streams=1):
            rate, alerts = await bench.checkout(wrk, f"attached-{number}", seconds)
            await bench.report_delays(f"Under full load, round {number + 1}", alerts, streams=1)
        attached.append(rate)
    for name, rates in (("alone", alone), ("with subscribers", attached)):
        click.echo(f"Orders a second {name}: {', '.join(f'{rate:,.0f}' for rate in rates)}")
    click.echo(f"Checkout loses {1 - statistics.median(attached) / statistics.median(alone):.1%}")


async def measure(
    folder: Path, wrk: Path, workers: int, streams: int, seconds: int, rounds: int
) -> None:
    async with serving(folder, workers) as bench:
        for count in (1, streams):
            async with bench.subscribers(count):
                alerts = await bench.raise_alerts(2 * seconds)
                await bench.report_delays(f"Alerts alone; streams: {count}", alerts, count)
        await measure_checkout(bench, wrk, seconds, rounds)


@click.command(help=__doc__)
@click.option("--workers", type=click.IntRange(1, 64), default=1, show_default=True)
@click.option("--streams", type=click.IntRange(1, 10_000), default=1000, show_default=True)
@click.option("--seconds", type=click.IntRange(1, 60), default=5, show_default=True)
@click.option("--rounds", type=click.IntRange(1, 20), default=3, show_default=True)
def main(workers: int, streams: int, seconds: int, rounds: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, streams + 1024), hard))
    wrk = install(settings.load().cache_dir / "wrk", ["wrk"]) / "wrk"
    with tempfile.TemporaryDirectory(prefix="inventory-") as name:
        Path(name, "orders.lua").write_text(ORDERS)
        uvloop.run(measure(Path(name), wrk, workers, streams, seconds, rounds))


if __name__ == "__main__":
    main()
