"""Imports and exports while checkout goes on: `python -m benchmarks.files`.

Each size has fresh servers. Memory is the peak of the service's processes, over what they held
before. `--times 1` leaves out the larger size, which takes a few minutes.
"""

import itertools
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import psutil

from benchmarks.rig import Rig, Server, fresh_rig

TARGET_SECONDS_PER_ROW = 15 / 100_000
SCRIPT_MS = 50
ORDER_SECONDS = 0.01
"""The pause between one shopper's orders."""


class Figures(NamedTuple):
    seconds: float
    mebibytes: float
    script_ms: float
    order_ms: list[float]


def memory(pid: int) -> float:
    root, total = psutil.Process(pid), 0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 2**20


def beside_checkout(rig: Rig, server: Server, work: Callable[[], object]) -> Figures:
    rig.settle()
    rig.longest_script_ms()
    before = peak = memory(server.pid)
    order_ms: list[float] = []
    with ThreadPoolExecutor(1) as pool:
        started, working = time.perf_counter(), pool.submit(work)
        for number in itertools.count():
            order = {"order_id": os.urandom(8).hex(), "lines": [{"sku": "HOT", "quantity": 1}]}
            sent = time.perf_counter()
            server.call("POST", "/v1/reservations", order)
            order_ms.append((time.perf_counter() - sent) * 1000)
            if number % 5 == 0:
                peak = max(peak, memory(server.pid))
            if working.done():
                break
            time.sleep(ORDER_SECONDS)
        working.result()
    return Figures(time.perf_counter() - started, peak - before, rig.longest_script_ms(), order_ms)


def upload(server: Server, path: Path, changed: int, **options: str | bool) -> None:
    with path.open("rb") as file:
        query: dict[str, str | bool] = {"id": os.urandom(8).hex(), **options}
        answer = server.http.post("/v1/imports", params=query, content=file)
    report = answer.raise_for_status().json()
    if (report["changed"], report["skipped_count"]) != (changed, 0):
        raise SystemExit(f"{path.name} changed {report['changed']} levels, not {changed}.")


def download(server: Server, path: Path) -> None:
    with server.http.stream("GET", f"/v1/exports/{path.name}") as answer, path.open("wb") as file:
        file.writelines(answer.raise_for_status().iter_bytes())


def stocktake(path: Path, rows: int, offset: int) -> Path:
    with path.open("w") as file:
        file.write("sku,location,on_hand\n")
        file.writelines(f"SKU-{n},default,{n % 500 + offset}\n" for n in range(rows))
    return path


def measure(rows: int, *, every_case: bool) -> Figures:
    """Gives the figures for new SKUs."""
    with fresh_rig() as rig, rig.serve() as server:
        server.restock(["HOT"])
        new = stocktake(rig.folder / "new.csv", rows, 20)
        csv, xlsx = rig.folder / "stock.csv", rig.folder / "stock.xlsx"
        cases: dict[str, Callable[[], object]] = {
            "import new SKUs": partial(upload, server, new, rows),
            "export CSV": partial(download, server, csv),
        }
        if every_case:
            recount = stocktake(rig.folder / "recount.csv", rows, 30)
            cases |= {
                "import that export": partial(upload, server, csv, 0),
                "export .xlsx": partial(download, server, xlsx),
                "import that .xlsx": partial(upload, server, xlsx, 0),
                "preview a recount": partial(upload, server, recount, rows, dry_run=True),
                "import the recount": partial(upload, server, recount, rows),
                "it as available": partial(upload, server, recount, 0, quantity_is="available"),
                "it as received": partial(upload, server, recount, rows, quantity_is="received"),
                "preview a snapshot": partial(
                    upload, server, recount, rows + 1, dry_run=True, missing="zero"
                ),
                "checkout alone": partial(time.sleep, 2),
            }
        click.echo(f"\n{f'{rows:,} rows':<22} seconds    MiB  script ms  order ms: p50   worst")
        results = [show(title, beside_checkout(rig, server, work)) for title, work in cases.items()]
    return results[0]


def show(title: str, figures: Figures) -> Figures:
    seconds, mebibytes, script_ms, order_ms = figures
    orders = f"{statistics.median(order_ms):14.1f} {max(order_ms):7.1f}"
    click.echo(f"  {title:<20} {seconds:7.2f} {mebibytes:6.0f} {script_ms:10.1f} {orders}")
    return figures


def judge(title: str, value: float, most: float) -> None:
    click.echo(
        f"{title:<36} {value:6.1f}  {'met' if value <= most else 'MISSED'}: {most:g} at most"
    )


@click.command(help=__doc__)
@click.option("--rows", type=click.IntRange(100, 1_000_000), default=100_000, show_default=True)
@click.option("--times", type=click.IntRange(1, 100), default=10, show_default=True)
def main(rows: int, times: int) -> None:
    small = measure(rows, every_case=True)
    large = measure(rows * times, every_case=False) if times > 1 else small
    click.echo()
    judge(f"Seconds for {rows:,} new SKUs", small.seconds, rows * TARGET_SECONDS_PER_ROW)
    judge("Longest script call in ms", max(small.script_ms, large.script_ms), SCRIPT_MS)
    if times > 1:
        judge(f"{times} times the rows: time", large.seconds / small.seconds, times)
        judge(f"{times} times the rows: memory", large.mebibytes / max(1, small.mebibytes), times)


if __name__ == "__main__":
    main()
