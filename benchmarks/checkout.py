"""The product beside its baselines, in one run on the same servers: `make bench`.

Servers take turns, round after round, and each figure is the round with the median rate.
"""

import platform
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks.baselines.start import start_baselines
from benchmarks.chart import bars
from benchmarks.load import Run, check_in_ledger, load
from benchmarks.rig import Rig, Server, fresh_rig

SKUS = ["HOT", *(f"S{number}" for number in range(9000))]
WRITERS = ("inventory", "recipe", "postgres", "node")


class Case(NamedTuple):
    shape: str
    status: int
    servers: tuple[str, ...]
    connections: int = 256


CASES = {
    "one hot SKU": Case("hot", 201, WRITERS),
    "3 lines from 9,000 SKUs": Case("three_lines", 201, WRITERS),
    "batches of 100, hot SKU": Case("batch", 200, ("inventory",), connections=16),
    "sold out": Case("sold_out", 409, ("inventory",)),
    "a lone client": Case("hot", 201, ("inventory", "postgres"), connections=1),
    "availability of 100 SKUs": Case("availability", 200, ("inventory", "recipe")),
}
HOT, THREE, BATCH, SOLD_OUT, LONE, READ = CASES
# The product's rate in a case, over another's, and the least that it should be.
TARGETS = [
    (HOT, HOT, "recipe", 2.5),
    (HOT, HOT, "postgres", 4),
    (HOT, HOT, "node", None),
    (THREE, THREE, "recipe", None),
    (THREE, THREE, "postgres", 2.5),
    (BATCH, HOT, "node", 1),
    (SOLD_OUT, HOT, "inventory", 1),
    (READ, READ, "recipe", 1 / 1.5),
]


def measure(
    rig: Rig, servers: dict[str, Server], case: Case, seconds: int, rounds: int
) -> dict[str, Run]:
    runs: dict[str, list[Run]] = {name: [] for name in case.servers if name in servers}
    for duration in (1, *[seconds] * rounds):  # The first round only warms up.
        for name, made in runs.items():
            # Nobody pays for the writes that the last server left to be flushed or forgotten.
            rig.settle()
            run = load(rig, servers[name], case.shape, duration, connections=case.connections)
            made.append(run.expect(case.status))
    if answered := [order for run in runs["inventory"] for order in run.answered]:
        check_in_ledger(rig, answered)
    return {
        name: sorted(made[1:], key=lambda run: run.rate)[rounds // 2] for name, made in runs.items()
    }


def show(title: str, runs: dict[str, Run]) -> None:
    click.echo(f"\n{title:<26} a second   p50 ms   p99 ms   CPU µs each: API  Redis  Postgres")
    for name, run in runs.items():
        api, redis, postgres = (seconds / run.done * 1e6 for seconds in run.cpu_seconds.values())
        latency = f"{run.p50_ms:8.2f} {run.p99_ms:8.2f}"
        click.echo(
            f"  {name:<24} {run.rate:8,.0f} {latency} {api:18.0f} {redis:6.0f} {postgres:9.0f}"
        )


def show_ratios(results: dict[str, dict[str, Run]]) -> None:
    click.echo("\nEvery answered order is in the ledger.\n")
    for ours, theirs, name, least in TARGETS:
        if ours in results and name in results.get(theirs, {}):
            ratio = results[ours]["inventory"].rate / results[theirs][name].rate
            verdict = f"{'met' if ratio >= least else 'MISSED'}: {least:.2f}" if least else ""
            click.echo(f"{ours:<26} {ratio:5.2f} x {f'{name}, {theirs}':<36} {verdict}")
    if LONE in results:
        ratio = results[LONE]["inventory"].p50_ms / results[LONE]["postgres"].p50_ms
        verdict = f"{'met' if ratio <= 2 else 'MISSED'}: at most 2"
        click.echo(f"{LONE:<26} {ratio:5.2f} x {'the median latency of postgres':<36} {verdict}")


@click.command(help=__doc__)
@click.option("--seconds", type=click.IntRange(1, 60), default=4, show_default=True)
@click.option("--rounds", type=click.IntRange(1, 15), default=3, show_default=True)
@click.option("--workers", type=click.IntRange(1, 64), default=1, show_default=True)
@click.option("--only", multiple=True, help="Cases whose names contain this.")
@click.option("--chart", type=click.Path(dir_okay=False, path_type=Path), help="An SVG to write.")
def main(
    seconds: int, rounds: int, workers: int, only: tuple[str, ...], chart: Path | None
) -> None:
    click.echo(f"Python {platform.python_version()}; workers for each Python server: {workers}")
    results = {}
    with fresh_rig() as rig, ExitStack() as stack:
        product = stack.enter_context(rig.serve(workers))
        product.restock(SKUS)
        product.call("PATCH", "/v1/stock/GONE", {})
        servers = {"inventory": product, **start_baselines(stack, rig, SKUS, workers)}
        for title, case in CASES.items():
            if not only or any(part in title for part in only):
                results[title] = measure(rig, servers, case, seconds, rounds)
                show(title, results[title])
    show_ratios(results)
    if chart:
        rates = {
            title: {name: run.rate for name, run in results[title].items()}
            for title in (HOT, THREE, BATCH)
            if title in results
        }
        chart.write_text(bars(rates, "inventory"))


if __name__ == "__main__":
    main()
