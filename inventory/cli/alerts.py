"""`inventory alerts`."""

from contextlib import aclosing, suppress
from typing import TYPE_CHECKING

import click

from inventory.cli.connected import checked_name, connected, find_store, printable
from inventory.contract.fields import DEFAULT_STORE

if TYPE_CHECKING:
    from inventory.service.process import Service

_COLOURS = {"stock.low": "yellow", "stock.out": "red", "stock.short": "red"}


@click.command()
@click.option("--store", default=DEFAULT_STORE, show_default=True, callback=checked_name)
@click.option("--after", default="now", show_default=True, help="An event's id, to go on from.")
@click.option("--json", "as_json", is_flag=True, help="Print each alert as a line of JSON.")
def alerts(store: str, after: str, as_json: bool) -> None:
    """Follow a store's stock alerts until interrupted. It reads the ledger, and misses none."""
    from inventory.contract.events import ALERT_TYPES
    from inventory.events.feed import position

    async def follow(service: "Service") -> None:
        store_id = await find_store(service, store)
        start = await position(service.ledger, store_id, after, "--after")
        click.echo(f"Following the alerts of {printable(store)} after event {start}.", err=True)
        async with aclosing(service.followers.follow(store_id, start, ALERT_TYPES)) as following:
            async for found, _ in following:
                for event in found:
                    click.echo(event.json.decode() if as_json else _line(event.json))

    with suppress(KeyboardInterrupt):
        connected(follow)


def _line(json: bytes) -> str:
    import msgspec

    alert = msgspec.json.decode(json)
    kind = click.style(f"{alert['type']:15}", fg=_COLOURS.get(alert["type"], "green"))
    where = f" at {alert['location']}" if "location" in alert else ""
    units = "any number" if alert["stock"] is None else alert["stock"]
    what = f"{alert['sku']}{where}: {units} available, threshold {alert['threshold']}"
    return f"{alert['timestamp']}  #{alert['id']}  {kind}  {printable(what)}"
