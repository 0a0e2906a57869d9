"""`inventory reservations`."""

from typing import TYPE_CHECKING, Any, get_args

import click

from inventory.cli import remote, terminal
from inventory.cli.connected import checked_name
from inventory.contract.fields import State

if TYPE_CHECKING:
    from inventory.contract.answers import Reservation

_LINES_SHOWN = 3


@click.command()
@click.argument("order_ids", nargs=-1, callback=remote.checked_names)
@click.option("--state", type=click.Choice(get_args(State)))
@click.option("--sku", callback=checked_name, help="Only those with this SKU, in a kit or not.")
@click.option("--customer", "customer_id", callback=checked_name)
@click.option("--location", callback=checked_name, help="Only those that hold units here.")
@remote.listing_options
def reservations(
    order_ids: list[str], limit: int | None, everything: bool, as_json: bool, **filters: Any
) -> None:
    """Show the reservations of ORDER_IDS, or list the newest."""
    if order_ids and any(filters.values()):
        raise click.UsageError("Give order ids or filters, not both.")
    with remote.calling(as_json) as client:
        found = [client.get_reservation(each) for each in order_ids] or remote.listed(
            lambda size: client.iter_reservations(limit=size, newest_first=True, **filters),
            limit,
            everything,
            as_json,
        )
    if as_json:
        terminal.print_json(found)
        return
    terminal.print_table(
        ["Order", "State", "Customer", "Created (UTC)", "Expires (UTC)", "Lines"], map(_row, found)
    )
    if order_ids:
        click.echo()
        _print_lines(found)


def _row(order: "Reservation") -> list[terminal.Cell]:
    lines = [f"{line.quantity:,} x {line.sku}" for line in order.lines[:_LINES_SHOWN]]
    if more := len(order.lines) - len(lines):
        lines.append(f"{more:,} more")
    times = [at and at[:19].replace("T", " ") for at in (order.created_at, order.expires_at)]
    return [order.order_id, order.state, order.customer_id, *times, ", ".join(lines)]


def _print_lines(orders: list["Reservation"]) -> None:
    terminal.print_table(
        ["Order", "SKU", "Quantity", "Fulfilled", "Returned", "Backordered", "Reserved at"],
        [
            (
                *(order.order_id, line.sku, line.quantity),
                *(line.fulfilled, line.returned, line.backordered),
                ", ".join(f"{each.location} {each.quantity:,}" for each in line.allocations),
            )
            for order in orders
            for line in order.lines
        ],
    )
