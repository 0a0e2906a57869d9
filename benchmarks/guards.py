"""Recovery time, deadlines, idle cost, overload and Redis's memory, each beside its target."""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import click
import psutil

from benchmarks.load import Run, load
from benchmarks.rig import Rig, Server, cpu_seconds, fresh_rig
from inventory.contract import limits

_MIB = 1 << 20


def report(figure: str, target: str, met: bool) -> None:
    click.echo(f"  {figure:<76} {'met' if met else 'MISSED'}: {target}")


def order(sku: str) -> dict[str, Any]:
    return {"order_id": os.urandom(8).hex(), "lines": [{"sku": sku, "quantity": 1}]}


@contextmanager
def frozen(pid: int) -> Iterator[None]:
    parent = psutil.Process(pid)
    parent.suspend()
    family = [parent, *parent.children()]
    try:
        for child in family[1:]:
            child.suspend()
        yield
    finally:
        for process in family:
            process.resume()


def first_write_seconds(server: Server, sku: str) -> float:
    began, body = time.monotonic(), order(sku)
    while server.http.post("/v1/reservations", json=body).is_error:
        if time.monotonic() > began + 30:
            raise SystemExit("No write succeeded in 30 s.")
        time.sleep(0.01)
    return time.monotonic() - began


def recovery(rig: Rig, server: Server, scale: float) -> None:
    """The first write after Redis has lost everything, and after Postgres drops every client."""
    stocked = 0
    for size in (100, max(200, int(1_000_000 * scale))):
        server.restock([f"S{number}" for number in range(stocked, size)])
        stocked = size
        rig.settle()
        rig.redis.flushall(asynchronous=True)
        after_redis = first_write_seconds(server, "S0")
        rig.sql(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE application_name = 'inventory'"
        )
        after_postgres = first_write_seconds(server, "S1")
        times = f"{after_redis:.3f} s after Redis, {after_postgres:.3f} s after Postgres"
        report(f"{size:,} SKUs: {times}", "1 s", max(after_redis, after_postgres) < 1)


def deadline(rig: Rig, server: Server, scale: float) -> None:
    """The slowest answer while servers are frozen, and the first write once they thaw."""
    server.restock(["HOT"])
    calls: list[Callable[[], object]] = [
        lambda: server.http.post("/v1/reservations", json=order("HOT")),
        lambda: server.http.post("/v1/availability", json={"skus": ["HOT", "OTHER"]}),
        lambda: server.http.get("/v1/stock/HOT"),
        lambda: server.http.get("/v1/movements"),
        lambda: server.http.get("/v1/movements", headers={"Authorization": "Bearer unseen"}),
        lambda: server.http.get("/health/ready"),
    ]

    def timed(number: int) -> float:
        time.sleep(number * 0.05)
        began = time.monotonic()
        calls[number % len(calls)]()
        return time.monotonic() - began

    for name, pid in rig.pids.items():
        with ThreadPoolExecutor(60) as clients, frozen(pid):
            waits = [clients.submit(timed, number) for number in range(60)]
            slowest = max(wait.result(timeout=30) for wait in waits)
        report(f"{name} frozen: the slowest answer took {slowest:.2f} s", "5 s", slowest < 5)
        healed = first_write_seconds(server, "HOT")
        report(f"{name} thawed: the first write took {healed:.3f} s", "1 s", healed < 1)


def idle(rig: Rig, server: Server, scale: float) -> None:
    """Stores that have each had a write, and then nothing."""
    count, seconds = max(1, int(1000 * scale)), 15
    restock = {"id": "first", "lines": [{"sku": "A", "quantity": 100}]}
    for key in rig.new_stores(count):
        headers = {"Authorization": f"Bearer {key}"}
        server.http.post("/v1/restocks", json=restock, headers=headers).raise_for_status()
    time.sleep(20)  # Until upkeep no longer counts them as active.
    pids = {"API": server.pid, **rig.pids}
    before = {name: cpu_seconds(pid) for name, pid in pids.items()}
    time.sleep(seconds)
    shares = {name: (cpu_seconds(pid) - before[name]) / seconds for name, pid in pids.items()}
    parts = ", ".join(f"{name} {share:.1%}" for name, share in shares.items())
    total = sum(shares.values())
    report(f"{count:,} stores: {total:.1%} of a core ({parts})", "5%", total < 0.05)


def _resident_mib(server: Server) -> float:
    return sum(each.memory_info().rss for each in psutil.Process(server.pid).children()) / _MIB


def overload(rig: Rig, server: Server, scale: float) -> None:
    """Five times as many clients as give the peak rate, and then more than the queue admits."""
    server.restock(["HOT"])
    seconds = max(3, round(5 * scale))

    def run(connections: int, shape: str = "hot") -> Run:
        rig.settle()
        return load(rig, server, shape, seconds, connections=connections).expect(200, 201, 503)

    def sold(made: Run) -> float:
        return len(made.answered) / made.seconds

    # A batch holds 100 orders, so this many clients fill the queue.
    filling = limits.WAITING_COMMANDS // 100
    for shape, counts in (("hot", (64, 256, 512)), ("batch", (filling // 4, filling))):
        peak, clients = max((sold(run(count, shape)), count) for count in counts)
        runs, memory = [], []
        for _ in range(3):
            runs.append(run(5 * clients, shape))
            memory.append(_resident_mib(server))
        kept = sum(map(sold, runs)) / len(runs) / peak
        refused = sum(made.statuses.get(503, 0) for made in runs)
        figure = f"{shape}, {5 * clients} clients: {kept:.0%} of {peak:,.0f}/s, {refused:,} 503s"
        report(figure, "80%", kept >= 0.8)
        sizes = ", ".join(f"{mib:.0f}" for mib in memory)
        report(f"{shape}, MiB after each run: {sizes}", "within 10%", memory[-1] < 1.1 * memory[0])


def memory(rig: Rig, server: Server, scale: float) -> None:
    """Redis's data, at rest after each fifth of the orders."""
    server.restock(["HOT"])
    each, sizes = max(1, int(1_000_000 * scale) // 5 // limits.BATCH_ORDERS), []

    def send(_: int) -> None:
        body = {"reservations": [order("HOT") for _ in range(limits.BATCH_ORDERS)]}
        results = server.call("POST", "/v1/batch/reservations", body)["results"]
        if {result["status"] for result in results} != {201}:
            raise SystemExit("An order was refused.")

    for _ in range(5):
        with ThreadPoolExecutor(4) as clients:
            list(clients.map(send, range(each)))
        rig.settle()
        # By key, because the server's total swings by megabytes with its buffers and Lua's garbage.
        usage: Any = [rig.redis.memory_usage(key, samples=0) for key in rig.redis.scan_iter()]
        sizes.append(sum(usage) / 1024)
    info: Any = rig.redis.info("memory")
    figure = (
        f"{5 * each * limits.BATCH_ORDERS:,} orders: {', '.join(f'{s:.1f}' for s in sizes)} KiB; "
        f"the server's peak {info['used_memory_peak'] / _MIB:.0f} MiB"
    )
    report(figure, "within 1 MiB", max(sizes) < min(sizes) + 1024)


GUARDS = {guard.__name__: guard for guard in (recovery, deadline, idle, overload, memory)}


@click.command(help=__doc__)
@click.option("--scale", type=click.FloatRange(0.001, 1), default=1.0, show_default=True)
@click.option("--only", type=click.Choice(list(GUARDS)), multiple=True)
def main(scale: float, only: tuple[str, ...]) -> None:
    for name in only or GUARDS:
        click.echo(f"{name}: {GUARDS[name].__doc__}")
        with fresh_rig() as rig, rig.serve() as server:
            GUARDS[name](rig, server, scale)


if __name__ == "__main__":
    main()
