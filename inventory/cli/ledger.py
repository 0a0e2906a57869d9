"""Commands that work on the ledger directly, whether or not the service is running."""

from typing import TYPE_CHECKING

import click

from inventory.cli.connected import checked_name, connected, find_store
from inventory.contract.fields import DEFAULT_STORE
from inventory.contract.roles import ROLES

if TYPE_CHECKING:
    from inventory.service.process import Service


@click.command()
def migrate() -> None:
    """Bring the database's schema up to date."""
    from inventory.ledger.access.stores import ping

    connected(lambda service: ping(service.ledger), upgrade=True)
    click.echo("The database is up to date.")


@click.command()
def verify() -> None:
    """Check every store's counts. Safe under load. Exits 1 and names each difference."""
    from inventory.ledger.access.stores import names
    from inventory.service.verify import Report
    from inventory.service.verify import verify as verify_store

    async def check(service: "Service") -> list[Report]:
        reports = []
        for store_id, name in (await names(service.ledger)).items():
            report = await verify_store(service.engine, service.ledger, store_id)
            for difference in report.differences:
                click.echo(f"{name}: {difference}")
            if report.uncompared:
                click.echo(f"{name}: Redis was not compared: {report.uncompared}", err=True)
            reports.append(report)
        return reports

    reports = connected(check)
    found = sum(len(report.differences) for report in reports)
    click.echo(f"Stores checked: {len(reports)}. Differences: {found}.")
    raise SystemExit(1 if found or any(report.unreachable for report in reports) else 0)


@click.group()
def stores() -> None:
    """Stores: independent inventories, each with its own keys."""


@stores.command("create")
@click.argument("name", callback=checked_name)
def create_store(name: str) -> None:
    """Create a store."""
    from inventory.ledger.access.stores import create

    if connected(lambda service: create(service.ledger, name)) is None:
        raise click.ClickException(f"The store {name} exists already.")
    click.echo(f"Created the store {name}.")


@stores.command("list")
def list_stores() -> None:
    """Print each store's name."""
    from inventory.ledger.access.stores import names

    for name in connected(lambda service: names(service.ledger)).values():
        click.echo(name)


@click.group()
def keys() -> None:
    """API keys."""


@keys.command("create")
@click.option("--role", type=click.Choice(ROLES), required=True)
@click.option("--store", default=DEFAULT_STORE, show_default=True, callback=checked_name)
@click.option("--name", callback=checked_name, help="What the key is for.")
def create_key(role: str, store: str, name: str | None) -> None:
    """Create a key and print it. It cannot be shown again."""
    from inventory.ledger.access.keys import create

    async def make(service: "Service") -> str:
        return await create(service.ledger, await find_store(service, store), role, name)

    click.echo(connected(make))


@keys.command("list")
@click.option("--store", help="Only this store's keys.")
def list_keys(store: str | None) -> None:
    """Print each key's id, store, role, state, creation time and name, separated by tabs."""
    from inventory.ledger.access.keys import every

    for key in connected(lambda service: every(service.ledger)):
        if store in (None, key.store):
            state = "revoked" if key.revoked_at else "active"
            created = key.created_at.strftime("%Y-%m-%dT%H:%M:%SZ")
            click.echo("\t".join([key.id, key.store, key.role, state, created, key.name or ""]))


@keys.command("revoke")
@click.argument("key", callback=checked_name)
def revoke_key(key: str) -> None:
    """Revoke a key, given its id or the key itself. Every process refuses it within 5 s."""
    from inventory.ledger.access.keys import revoke

    if not connected(lambda service: revoke(service.ledger, key)):
        raise click.ClickException("There is no such key. See `inventory keys list`.")
    click.echo("Revoked.")
