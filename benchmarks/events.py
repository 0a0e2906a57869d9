"""How soon subscribers hear an alert, and what they cost checkout: `python -m benchmarks.events`.

A delay runs from just before the request that causes the alert, so it includes the commit. The
subscribers and the load share the machine with the service.
"""

import asyncio
import json
import math
import resource
import statistics
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import aiohttp
import click
import uvloop
from aiohttp import web
from redis.asyncio import Redis

from benchmarks.load import load
from benchmarks.rig import KEY, Rig, Server, free_port, fresh_rig
from inventory.contract.events import ALERT_CHANNEL, ALERT_TYPES
from inventory.tasks import cancel

ALERTS_PER_SECOND = 20
PATIENCE_SECONDS = 60


class Bench:
    def __init__(self, http: aiohttp.ClientSession, rig: Rig, server: Server) -> None:
        self.http, self.rig, self.server = http, rig, server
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
            redis = await stack.enter_async_context(Redis.from_url(self.rig.urls.redis))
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

    async def checkout(self, seconds: int) -> tuple[float, int]:
        """Orders a second, and the alerts that were raised meanwhile."""
        orders = asyncio.to_thread(load, self.rig, self.server, "hot", seconds, connections=64)
        run, alerts = await asyncio.gather(orders, self.raise_alerts(seconds))
        return run.expect(201).rate, alerts


async def measure_checkout(bench: Bench, seconds: int, rounds: int) -> None:
    """Takes turns with and without subscribers, so that a growing ledger favours neither."""
    await bench.restock("HOT", 10**9)
    await bench.checkout(1)
    alone, attached = [], []
    for number in range(rounds):
        alone.append((await bench.checkout(seconds))[0])
        await asyncio.sleep(0.5)  # Those alerts must be published before anybody subscribes.
        async with bench.subscribers(streams=1):
            rate, alerts = await bench.checkout(seconds)
            await bench.report_delays(f"Under full load, round {number + 1}", alerts, streams=1)
        attached.append(rate)
    for name, rates in (("alone", alone), ("with subscribers", attached)):
        click.echo(f"Orders a second {name}: {', '.join(f'{rate:,.0f}' for rate in rates)}")
    click.echo(f"Checkout loses {1 - statistics.median(attached) / statistics.median(alone):.1%}")


async def measure(rig: Rig, server: Server, streams: int, seconds: int, rounds: int) -> None:
    async with aiohttp.ClientSession(
        server.url,
        connector=aiohttp.TCPConnector(limit=0),
        headers={"Authorization": f"Bearer {KEY}"},
        timeout=aiohttp.ClientTimeout(sock_read=PATIENCE_SECONDS),
        raise_for_status=True,
    ) as http:
        bench = Bench(http, rig, server)
        for count in (1, streams):
            async with bench.subscribers(count):
                alerts = await bench.raise_alerts(2 * seconds)
                await bench.report_delays(f"Alerts alone; streams: {count}", alerts, count)
        await measure_checkout(bench, seconds, rounds)


@click.command(help=__doc__)
@click.option("--workers", type=click.IntRange(1, 64), default=1, show_default=True)
@click.option("--streams", type=click.IntRange(1, 10_000), default=1000, show_default=True)
@click.option("--seconds", type=click.IntRange(1, 60), default=5, show_default=True)
@click.option("--rounds", type=click.IntRange(1, 20), default=3, show_default=True)
def main(workers: int, streams: int, seconds: int, rounds: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, streams + 1024), hard))
    with (
        fresh_rig() as rig,
        rig.serve(workers, INVENTORY_WEBHOOK_ALLOWED_NETWORKS="127.0.0.1") as server,
    ):
        uvloop.run(measure(rig, server, streams, seconds, rounds))


if __name__ == "__main__":
    main()
