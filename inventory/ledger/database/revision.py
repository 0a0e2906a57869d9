"""What a revision does its work with, and how it shows its progress."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import asyncpg
import structlog
from sqlalchemy import Connection
from sqlalchemy.util import await_

log = structlog.get_logger()

_REPORT_SECONDS = 10

has_data = ContextVar("has_data", default=False)
"""Setting up an empty database takes a moment, and is not worth reporting."""


@contextmanager
def step(name: str, **facts: object) -> Iterator[dict[str, object]]:
    """Logs a step as it starts, and again while it lasts. The block may update the facts."""
    started = time.monotonic()

    async def report() -> None:
        while True:
            await asyncio.sleep(_REPORT_SECONDS)
            log.info("migrating", step=name, **facts, seconds=round(time.monotonic() - started))

    if has_data.get():
        log.info("migrating", step=name, **facts)
    reporting = asyncio.create_task(report())
    try:
        yield facts
    finally:
        reporting.cancel()


def run_files(connection: Connection, folder: Path) -> None:
    """Runs a revision's SQL files, in the order of their names. Each is a step."""
    paths = sorted(folder.glob("*.sql"))
    for number, path in enumerate(paths, start=1):
        name = path.stem.partition("_")[2]
        with step(name, revision=folder.name, part=f"{number} of {len(paths)}"):
            run(connection, path.read_text())


def run(connection: Connection, statements: str) -> None:
    """SQLAlchemy prepares what it runs, which allows one statement at a time. This takes many."""
    await_(driver(connection).execute(statements))


def driver(connection: Connection) -> "asyncpg.Connection[Any]":
    found: asyncpg.Connection[Any] | None = connection.connection.driver_connection
    assert found is not None
    return found
