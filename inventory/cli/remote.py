"""Runs a command's work through the client, and makes each failure an exit code."""

import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from itertools import islice
from typing import TYPE_CHECKING, NoReturn, TypeVar

import click

from inventory import settings
from inventory.cli import terminal
from inventory.cli.connected import checked_name
from inventory.contract import limits

if TYPE_CHECKING:
    from inventory.client import Client
    from inventory.client.errors import InventoryError

T = TypeVar("T")
Command = Callable[..., None]

_TABLE_ROWS = 100
"""A person wants a first look at a large store, and a script wants all of it."""


class Exit(IntEnum):
    REFUSED = 1
    USAGE = 2
    NOT_FOUND = 3
    KEY = 4
    NO_ANSWER = 5
    INTERRUPTED = 130


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
id_option = click.option(
    "--id",
    default=lambda: secrets.token_hex(8),
    callback=checked_name,
    help="Running again with the same id has no second effect.  [default: a new one]",
)


def listing_options(command: Command) -> Command:
    limit = click.option(
        "--limit",
        type=click.IntRange(1, 10**9),
        help=f"List this many at most.  [default: {_TABLE_ROWS} in a table, all in JSON]",
    )
    everything = click.option("--all", "everything", is_flag=True, help="List all in the table.")
    return limit(everything(json_option(command)))


def checked_names(ctx: click.Context, at: click.Parameter, names: tuple[str, ...]) -> object:
    return [checked_name(ctx, at, name) for name in names]


def checked_text(_: click.Context, __: click.Parameter, text: str | None) -> str | None:
    try:
        (text or "").encode()
    except UnicodeEncodeError:
        raise click.BadParameter("must be UTF-8") from None
    return text


def listed(
    items: Callable[[int], Iterator[T]], limit: int | None, everything: bool, as_json: bool
) -> list[T]:
    """`items` takes the size of a page."""
    most = limit or (sys.maxsize - 1 if everything or as_json else _TABLE_ROWS)
    found: list[T] = []
    with terminal.progress() as advance:
        for item in islice(items(min(most + 1, limits.PAGE)), most + 1):
            found.append(item)
            if len(found) % limits.PAGE == 0:
                advance(f"Read {len(found):,}", len(found), None)
    if len(found) > most:
        terminal.note(f"Only the first {most:,} are listed. See --limit and --all.")
    return found[:most]


@contextmanager
def calling(as_json: bool = False, write_id: str | None = None) -> Iterator["Client"]:
    """`write_id` is the id under which the work can safely be run again."""
    from inventory.client import Client, errors

    try:
        service = settings.load_service()
        client = Client(service.url, service.key)
    except settings.SetupError as error:
        _fail(str(error), Exit.USAGE)
    except ValueError as error:
        _fail(f"{error} Check INVENTORY_URL.", Exit.USAGE)
    again = f"It may have taken effect. To finish it, run it again with the --id {write_id}"
    try:
        with client:
            yield client
    except KeyboardInterrupt:
        _fail(f"Interrupted. {again}" if write_id else "Interrupted.", Exit.INTERRUPTED)
    except errors.InventoryError as error:
        if as_json and isinstance(error, errors.Refused):
            terminal.print_json(error.problem)
        code = _exit_for(error)
        _fail(f"{error} {again}" if write_id and code is Exit.NO_ANSWER else str(error), code)


def _exit_for(error: "InventoryError") -> Exit:
    from inventory.client import errors

    if not isinstance(error, errors.Refused) or error.status >= 500:
        return Exit.NO_ANSWER
    return {401: Exit.KEY, 403: Exit.KEY, 404: Exit.NOT_FOUND}.get(error.status, Exit.REFUSED)


def _fail(message: str, code: Exit) -> NoReturn:
    terminal.note(f"Error: {message}")
    raise SystemExit(code.value)
