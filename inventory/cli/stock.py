"""`inventory stock` and `inventory restock`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from inventory.cli import remote, terminal
from inventory.cli.connected import checked_name
from inventory.contract import limits
from inventory.contract.fields import DEFAULT_LOCATION

if TYPE_CHECKING:
    from inventory.contract.answers import Level, Stock

_QUANTITY = click.IntRange(1, limits.QUANTITY)


@click.command()
@click.argument("skus", nargs=-1, callback=remote.checked_names)
@click.option(
    "--search", "q", callback=remote.checked_text, help="Any part of the SKU, in any case."
)
@click.option("--low", is_flag=True, default=None, help="Only those below their threshold.")
@click.option("--out", is_flag=True, default=None, help="Only those with nothing available.")
@click.option("--short", is_flag=True, default=None, help="Only those with less than is reserved.")
@click.option(
    "--location", callback=checked_name, help="Only those stocked here, with its figures."
)
@click.option("--active/--inactive", default=None, help="Only those that are for sale, or not.")
@remote.listing_options
def stock(
    skus: list[str], limit: int | None, everything: bool, as_json: bool, **filters: Any
) -> None:
    """Show the stock of SKUS, or list the store's."""
    if skus and any(value is not None for value in filters.values()):
        raise click.UsageError("Give SKUs or filters, not both.")
    with remote.calling(as_json) as client:
        found = [client.get_stock(sku) for sku in skus] or remote.listed(
            lambda size: client.iter_stock(limit=size, **filters), limit, everything, as_json
        )
    if as_json:
        terminal.print_json(found)
    else:
        _print_stock(found, filters["location"])


def _pairs(
    ctx: click.Context, at: click.Parameter, words: tuple[str, ...]
) -> list[tuple[str | None, int]]:
    if len(words) % 2:
        raise click.BadParameter("each SKU needs a quantity after it")
    return [
        (checked_name(ctx, at, sku), _QUANTITY(quantity, at, ctx))
        for sku, quantity in zip(words[::2], words[1::2], strict=True)
    ]


@click.command()
@click.argument("lines", metavar="SKU QUANTITY...", nargs=-1, required=True, callback=_pairs)
@click.option("--location", default=DEFAULT_LOCATION, show_default=True, callback=checked_name)
@click.option("--reason", callback=remote.checked_text, help="Kept with the movements.")
@remote.id_option
@remote.json_option
def restock(
    lines: list[tuple[str, int]], location: str, reason: str | None, id: str, as_json: bool
) -> None:
    """Add stock, and create the SKUs that are new."""
    from inventory.contract.requests import RestockLine

    with remote.calling(as_json, id) as client:
        change = client.restock(id, [RestockLine(*line, location) for line in lines], reason)
    if as_json:
        terminal.print_json(change)
    else:
        _print_stock(change.items)


def _print_stock(items: Sequence["Stock"], location: str | None = None) -> None:
    terminal.print_table(
        ["SKU", "On hand", "Reserved", "Available", "Status", "Locations"],
        [_row(stock, location) for stock in items],
    )


def _row(stock: "Stock", location: str | None) -> tuple[str, int, int, int | None, str, str]:
    levels = [level for level in stock.locations if location in (None, level.location)]
    figures: Stock | Level = levels[0] if location else stock
    status = _status(stock, levels, figures.available)
    shelves = ", ".join(f"{level.location} {level.on_hand:,}" for level in levels)
    return stock.sku, figures.on_hand, figures.reserved, figures.available, status, shelves


def _status(stock: "Stock", levels: Sequence["Level"], available: int | None) -> str:
    if not stock.active:
        return "inactive"
    if available is None:
        return "untracked"
    if any(level.on_hand < level.reserved for level in levels):
        return "short"
    if available <= 0:
        return "out"
    if stock.components:
        return "kit"
    return "low" if available < stock.low_stock_threshold else "ok"
