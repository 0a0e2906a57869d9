"""`inventory doctor`."""

from typing import TYPE_CHECKING

import click

from inventory.cli.connected import connected, printable

if TYPE_CHECKING:
    from inventory.contract.findings import Finding
    from inventory.service.process import Service

_COLOURS = {"ok": "green", "unknown": "yellow", "warning": "yellow", "problem": "red"}


@click.command()
def doctor() -> None:
    """Check the servers, try a write on each, and say what to do. Exits 1 on a problem."""
    from importlib.metadata import version
    from platform import python_version

    from inventory.engine import checkup as redis
    from inventory.ledger.database import checkup as postgres

    async def examine(service: "Service") -> list[str]:
        levels: list[str] = []
        for findings in (postgres.findings(service.ledger), redis.findings(service.engine)):
            async for finding in findings:
                _show(finding)
                levels.append(finding.level)
        return levels

    click.echo(f"inventory {version('inventory')} on Python {python_version()}")
    levels = connected(examine, check_schema=False)
    click.echo(f"Problems: {levels.count('problem')}. Warnings: {levels.count('warning')}.")
    raise SystemExit(1 if "problem" in levels else 0)


def _show(finding: "Finding") -> None:
    level = click.style(f"{finding.level:8}", fg=_COLOURS[finding.level])
    click.echo(f"{level} {printable(' '.join(finding.fact.split()))}")
    if finding.advice:
        click.echo(f"{'':8} {finding.advice}")
