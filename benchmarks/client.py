"""The Python client against bare httpx, and each command, on a small store and a large one."""

import asyncio
import itertools
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial

import click
import httpx

from benchmarks.rig import KEY, Rig, Server, fresh_rig
from inventory.client import AsyncClient, Client, Line, Reserve
from inventory.contract import limits

SMALL = 100
TASKS = 8
HELP_SECONDS = 0.3

Work = Callable[[], object]

_ids = map(str, itertools.count())


def seconds(work: Work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def medians(works: Sequence[Work], rounds: int) -> list[float]:
    """They take turns, so that a busy moment weighs on all alike."""
    timings = [[seconds(work) for work in works] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*timings, strict=True)]


def grow(server: Server, client: Client, numbers: range) -> None:
    """Adds a SKU for each number, and an order for each tenth."""
    skus = [f"SKU-{number}" for number in numbers]
    server.restock(skus, 10**6)
    orders = [Reserve(next(_ids), [Line(sku, 1)], confirm=True) for sku in skus[::10]]
    for at in range(0, len(orders), limits.BATCH_ORDERS):
        client.reserve_batch(orders[at : at + limits.BATCH_ORDERS])


def order() -> dict[str, object]:
    return {"order_id": next(_ids), "lines": [{"sku": "SKU-0", "quantity": 1}]}


def show(title: str, ours: float, bare: float) -> None:
    click.echo(f"  {title:<34} {ours * 1000:10.2f} {bare * 1000:10.2f} {ours / bare:6.2f}")


def compare_calls(server: Server, client: Client, rounds: int) -> None:
    skus = [f"SKU-{number}" for number in range(SMALL)]
    pairs: dict[str, tuple[Work, Work]] = {
        "get_stock": (
            lambda: client.get_stock("SKU-0"),
            lambda: server.call("GET", "/v1/stock/SKU-0"),
        ),
        "reserve": (
            lambda: client.reserve(next(_ids), [Line("SKU-0", 1)]),
            lambda: server.call("POST", "/v1/reservations", order()),
        ),
        f"availability of {SMALL}": (
            lambda: client.availability(skus),
            lambda: server.call("POST", "/v1/availability", {"skus": skus}),
        ),
        "list_stock, a page of 100": (client.list_stock, lambda: server.call("GET", "/v1/stock")),
    }
    for title, pair in pairs.items():
        show(title, *medians(pair, rounds))


def compare_async(server: Server, rounds: int) -> None:
    client = AsyncClient(server.url, KEY)
    http = httpx.AsyncClient(base_url=server.url, headers=server.http.headers)

    async def ours() -> None:
        await asyncio.gather(
            *(client.reserve(next(_ids), [Line("SKU-0", 1)]) for _ in range(TASKS))
        )

    async def bare() -> None:
        posts = (http.post("/v1/reservations", json=order()) for _ in range(TASKS))
        for response in await asyncio.gather(*posts):
            response.raise_for_status().json()

    with asyncio.Runner() as runner:
        pair = (lambda: runner.run(ours())), (lambda: runner.run(bare()))
        show(f"async reserve, {TASKS} at once", *medians(pair, rounds))
        runner.run(client.close())
        runner.run(http.aclose())


def time_commands(rig: Rig, server: Server, rounds: int) -> None:
    """Those whose work grows with the store run once."""
    file = str(rig.folder / "stock.csv")
    run = partial(rig.inventory, INVENTORY_URL=server.url, INVENTORY_API_KEY=KEY)
    quick = ["--help", "stock SKU-0", "stock", "stock --low", "restock SKU-0 1", "reservations"]
    whole = ["stock --all", "stock --json", "reservations --json", "export FILE", "import FILE"]
    for line in quick + whole:
        arguments = [file if word == "FILE" else word for word in line.split()]
        [took] = medians([partial(run, *arguments)], rounds if line in quick else 1)
        verdict = f"{'met' if took <= HELP_SECONDS else 'MISSED'}: {HELP_SECONDS * 1000:.0f} ms"
        click.echo(f"  inventory {line:<24} {took * 1000:10.0f} {verdict * (line == '--help')}")


@click.command(help=__doc__)
@click.option(
    "--skus", type=click.IntRange(SMALL + 1, 1_000_000), default=100_000, show_default=True
)
@click.option("--calls", type=click.IntRange(1, 10_000), default=200, show_default=True)
@click.option("--runs", type=click.IntRange(1, 100), default=3, show_default=True)
def main(skus: int, calls: int, runs: int) -> None:
    with fresh_rig() as rig, rig.serve() as server, Client(server.url, KEY) as client:
        for numbers in range(SMALL), range(SMALL, skus):
            grow(server, client, numbers)
            rig.settle()
            click.echo(f"\n{f'{numbers.stop:,} SKUs':<36}  median ms   httpx ms  ratio")
            time_commands(rig, server, runs)
            compare_calls(server, client, calls)
            compare_async(server, max(1, calls // TASKS))


if __name__ == "__main__":
    main()
