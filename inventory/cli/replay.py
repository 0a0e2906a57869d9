"""`inventory replay` and `inventory demo`."""

import secrets
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from inventory.cli.connected import connected

if TYPE_CHECKING:
    from inventory.replay.play import Report
    from inventory.replay.workload import Workload
    from inventory.service.process import Service

_PROBLEMS_SHOWN = 20


def _play_options(command: Callable[..., None]) -> Callable[..., None]:
    url = click.option(
        "--url", default="http://127.0.0.1:8000", show_default=True, help="The running service."
    )
    seed = click.option(
        "--seed", default=1, show_default=True, help="Decides the stock and each order's fate."
    )
    concurrency = click.option(
        "--concurrency",
        type=click.IntRange(1, 1000),
        default=64,
        show_default=True,
        help="Checkouts at once.",
    )
    return url(seed(concurrency(command)))


@click.command()
@click.argument(
    "files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@_play_options
def replay(files: tuple[Path, ...], url: str, seed: int, concurrency: int) -> None:
    """Play order logs against the service, in a new store, and check every count.

    FILES are CSV, a row for each order line, with the columns order_id, sku and quantity, and
    perhaps customer_id. Negative rows are played as cancellations, returns and write-offs.
    Exits 1 if anything is oversold or any count is wrong.
    """
    from inventory.replay.log import LogError
    from inventory.replay.workload import from_logs

    try:
        workload = from_logs(files, seed)
    except LogError as error:
        raise click.ClickException(str(error)) from None
    _run("replay", workload, url, seed, concurrency)


@click.command()
@click.option("--shoppers", type=click.IntRange(1, 1_000_000), default=5000, show_default=True)
@_play_options
def demo(shoppers: int, url: str, seed: int, concurrency: int) -> None:
    """Play a made-up flash sale against the service, in a new store, and check every count."""
    from inventory.replay.workload import flash_sale

    _run("demo", flash_sale(shoppers, seed), url, seed, concurrency)


def _run(purpose: str, workload: "Workload", url: str, seed: int, concurrency: int) -> None:
    import asyncio

    from rich.console import Console
    from rich.progress import Progress

    from inventory.ledger.access import keys, stores
    from inventory.replay.play import play
    from inventory.replay.session import ReplayError, Session, is_serving

    if not asyncio.run(is_serving(url)):
        raise click.ClickException(f"No service answers at {url}. Start `inventory serve` first.")
    name = f"{purpose}-{secrets.token_hex(4)}"

    async def in_a_new_store(service: "Service") -> "Report":
        store_id = await stores.create(service.ledger, name)
        assert store_id is not None
        key = await keys.create(service.ledger, store_id, "admin", purpose)
        session, console = Session(url, key), Console(stderr=True)
        try:
            with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
                task = bar.add_task("Checkouts", total=len(workload.steps))
                return await play(workload, session, seed, concurrency, lambda: bar.advance(task))
        finally:
            await session.close()
            await keys.revoke(service.ledger, key)

    try:
        report = connected(in_a_new_store)
    except ReplayError as error:
        raise click.ClickException(str(error)) from None
    _show(name, workload, report)


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.most_common())


def _show(store: str, workload: "Workload", report: "Report") -> None:
    orders, skus = len(workload.orders), len(workload.opening_stock)
    lines = sum(len(order.lines) for order in workload.orders)
    p50, p99 = (report.reserve_seconds[int(orders * share)] * 1000 for share in (0.5, 0.99))
    rows = {
        "Store": store,
        "Played": f"{orders:,} orders, {lines:,} lines, {skus:,} SKUs",
        "Outcomes": _listed(report.tally.outcomes),
        "Also": _listed(report.tally.corrections),
        "Speed": f"{orders / report.seconds:,.0f} orders a second, start to finish "
        f"({report.requests / report.seconds:,.0f} requests a second, {report.retries:,} retried)",
        "Reserve": f"{p50:.1f} ms median, {p99:.1f} ms at p99",
    }
    for label, text in rows.items():
        if text:
            click.echo(f"{label:<10}{text}")
    problems = report.tally.problems()
    if not problems:
        click.secho(f"{'Verdict':<10}PASS: nothing oversold, all {skus:,} counts exact", fg="green")
        return
    click.secho(f"{'Verdict':<10}FAIL: {len(problems):,} problems", fg="red")
    for problem in problems[:_PROBLEMS_SHOWN]:
        click.echo(f"  {problem}")
    raise SystemExit(1)
