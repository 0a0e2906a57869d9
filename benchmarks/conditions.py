"""Checkout when conditions are less kind: `python -m benchmarks.conditions`."""

import asyncio
import multiprocessing
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import click
import uvloop

from benchmarks.load import Run, load
from benchmarks.rig import KEY, Rig, Server, fresh_rig
from inventory.embedded.layout import Layout

SECONDS = 4
KITS = 10_000


def show(title: str, run: Run) -> None:
    run.expect(200, 201)
    latency = f"p50 {run.p50_ms:6.1f} ms, p99 {run.p99_ms:6.1f} ms"
    click.echo(f"{title:<48} {run.rate:7,.0f} orders a second, {latency}")


def busy_stores(rig: Rig, server: Server) -> None:
    secrets = rig.new_stores(100)
    for secret in [*secrets, KEY]:
        server.http.headers["Authorization"] = f"Bearer {secret}"
        server.restock(["HOT"])
    for count in (1, 10, 100):
        rig.settle()
        show(f"Busy stores: {count}", load(rig, server, "hot", SECONDS, keys=secrets[:count]))


def shared_part(rig: Rig, server: Server) -> None:
    """Two stores take turns. Only in the second is the hot SKU a part of kits."""
    plain, with_kits = rig.new_stores(2)
    for secret in (plain, with_kits):
        server.http.headers["Authorization"] = f"Bearer {secret}"
        server.restock(["HOT"])
    for number in range(KITS):
        server.call(
            "PATCH", f"/v1/stock/K{number}", {"components": [{"sku": "HOT", "quantity": 1}]}
        )
    server.http.headers["Authorization"] = f"Bearer {KEY}"
    for _ in range(3):
        for kits, secret in ((0, plain), (KITS, with_kits)):
            rig.settle()
            show(f"A part in {kits:,} kits", load(rig, server, "hot", SECONDS, keys=[secret]))


def mass_expiry(rig: Rig, server: Server, holds: int) -> None:
    """All the holds have one deadline, to within a second, and checkout runs across it."""
    server.restock(["LAPSING"])
    deadline = time.time() + 10 + holds / 4000
    for first in range(0, holds, 500):
        hold = {
            "lines": [{"sku": "LAPSING", "quantity": 1}],
            "ttl_seconds": round(deadline - time.time()),
        }
        orders = [{"order_id": f"hold-{n}", **hold} for n in range(first, first + 500)]
        server.call("POST", "/v1/batch/reservations", {"reservations": orders})
    time.sleep(max(0, deadline - time.time() - 0.5))
    title = "Checkout from 16 connections meanwhile"
    checkout = threading.Thread(
        target=lambda: show(title, load(rig, server, "hot", 8, connections=16))
    )
    checkout.start()
    while server.call("GET", "/v1/stock/LAPSING")["reserved"]:
        time.sleep(0.1)
    click.echo(f"{holds:,} holds that expired together were back in {time.time() - deadline:.1f} s")
    checkout.join()


def expiry_lateness(rig: Rig, server: Server) -> None:
    """From each deadline to the moment that a reader sees the stock again."""
    server.restock(["BRIEF"])
    late_ms = []
    for number in (time.time_ns() for _ in range(10)):
        order = {
            "order_id": f"brief-{number}",
            "ttl_seconds": 1,
            "lines": [{"sku": "BRIEF", "quantity": 1}],
        }
        deadline = datetime.fromisoformat(
            server.call("POST", "/v1/reservations", order)["expires_at"]
        )
        time.sleep(max(0, deadline.timestamp() - time.time()))
        while server.call("GET", f"/v1/reservations/brief-{number}")["state"] == "held":
            time.sleep(0.002)
        late_ms.append((time.time() - deadline.timestamp()) * 1000)
    click.echo(f"  the latest of 10 expired holds was back after {max(late_ms):.0f} ms")


def expiry(rig: Rig, server: Server) -> None:
    click.echo("Idle:")
    expiry_lateness(rig, server)
    checkout = threading.Thread(target=load, args=(rig, server, "hot", 13))
    checkout.start()
    click.echo("With checkout at full load:")
    expiry_lateness(rig, server)
    checkout.join()


async def _relay(sockets: dict[Path, Path]) -> None:
    loop = asyncio.get_running_loop()

    async def copy(
        reader: asyncio.StreamReader, writer: asyncio.StreamWriter, delay: float
    ) -> None:
        while data := await reader.read(1 << 20):
            loop.call_later(delay, writer.write, data)
        loop.call_later(delay, writer.close)

    for near, far in sockets.items():

        async def join(
            reader: asyncio.StreamReader, writer: asyncio.StreamWriter, far: Path = far
        ) -> None:
            answers, requests = await asyncio.open_unix_connection(far)
            await asyncio.gather(copy(reader, requests, 0), copy(answers, writer, 0.001))

        await asyncio.start_unix_server(join, near)
    await asyncio.Event().wait()


@contextmanager
def distant(rig: Rig) -> Iterator[dict[str, str]]:
    """Settings for servers whose every answer takes 1 ms longer."""
    near = Layout(rig.folder / "relay")
    for folder in (near.run, near.postgres):
        folder.mkdir(parents=True)
    sockets = {
        near.redis_socket: rig.layout.redis_socket,
        near.postgres_socket: rig.layout.postgres_socket,
    }
    relay = multiprocessing.get_context("fork").Process(target=lambda: uvloop.run(_relay(sockets)))
    relay.start()
    try:
        yield {
            "INVENTORY_REDIS_URL": near.urls().redis,
            "INVENTORY_DATABASE_URL": near.urls().database,
        }
    finally:
        relay.kill()
        relay.join()


@click.command(help=__doc__)
@click.option("--holds", type=click.IntRange(500, 10**6), default=100_000, show_default=True)
def main(holds: int) -> None:
    with fresh_rig() as rig:
        with rig.serve() as server:
            busy_stores(rig, server)
            expiry(rig, server)
            mass_expiry(rig, server, holds)
        with distant(rig) as settings, rig.serve(1, **settings) as server:
            for connections in (256, 1):
                run = load(rig, server, "hot", SECONDS, connections=connections)
                show(f"1 ms more a round trip; connections: {connections}", run)
    with fresh_rig() as rig, rig.serve() as server:
        shared_part(rig, server)


if __name__ == "__main__":
    main()
