"""Runs a command's work against the configured servers."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

import click

from inventory import settings

if TYPE_CHECKING:
    from inventory.service.process import Service

T = TypeVar("T")


def connected(
    work: Callable[["Service"], Awaitable[T]], *, upgrade: bool = False, check_schema: bool = True
) -> T:
    import uvloop

    from inventory import logs, runtime

    async def run(urls: settings.ServerUrls) -> T:
        async with runtime.connect(urls, upgrade=upgrade, check_schema=check_schema) as service:
            return await work(service)

    config = settings.load()
    logs.configure(config.log_level)
    with runtime.servers(config) as urls:
        return uvloop.run(run(urls))


async def find_store(service: "Service", name: str) -> int:
    from inventory.ledger.access.stores import find

    store_id = await find(service.ledger, name)
    if store_id is None:
        raise click.ClickException(f"There is no store {name}. See `inventory stores list`.")
    return store_id


def printable(text: str) -> str:
    """Escapes what a terminal would obey, such as a change of writing direction."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def checked_name(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    import msgspec

    from inventory.contract.fields import Id

    try:
        msgspec.json.decode(msgspec.json.encode(value), type=Id | None)
    except ValueError:
        raise click.BadParameter(
            "must be 1 to 255 characters, with no control characters or outer spaces"
        ) from None
    return value
