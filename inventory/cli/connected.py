"""Runs a command's work against the configured servers."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

import click

from inventory import settings

if TYPE_CHECKING:
    from inventory.core.service import Service

T = TypeVar("T")


def connected(work: Callable[["Service"], Awaitable[T]], *, upgrade: bool = False) -> T:
    import uvloop

    from inventory import logs, runtime

    async def run(urls: settings.ServerUrls) -> T:
        async with runtime.connect(urls, upgrade=upgrade) as service:
            return await work(service)

    config = settings.load()
    logs.configure(config.log_level)
    with runtime.servers(config) as urls:
        return uvloop.run(run(urls))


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
