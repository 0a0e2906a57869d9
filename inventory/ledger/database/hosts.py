"""Finds the primary among a URL's hosts. asyncpg would spend its whole timeout on a silent one."""

import asyncio
from typing import Any

import asyncpg
from asyncpg.connect_utils import SessionAttribute

from inventory.contract import limits
from inventory.ledger.database.address import MALFORMED
from inventory.settings import SetupError

_HEAD_START_SECONDS = limits.PROBE_SECONDS / 2


class Hosts:
    def __init__(self, hosts: list[dict[str, Any]]) -> None:
        self._hosts = hosts

    async def connect(self) -> "asyncpg.Connection[Any]":
        """Tries each in turn, from the one that last answered. A slow one has only a head start."""
        untried, failures = list(self._hosts), []
        trying: dict[asyncio.Task[asyncpg.Connection[Any]], dict[str, Any]] = {}
        try:
            while untried or trying:
                if untried:
                    host = untried.pop(0)
                    trying[asyncio.create_task(_connect(host))] = host
                done, _ = await asyncio.wait(
                    trying,
                    timeout=_HEAD_START_SECONDS if untried else None,
                    return_when=asyncio.FIRST_COMPLETED,
                )
                for attempt in done:
                    host = trying.pop(attempt)
                    if not (failure := attempt.exception()):
                        self._hosts.sort(key=host.__ne__)
                        return attempt.result()
                    failures.append(failure)
        finally:
            for attempt in trying:
                attempt.cancel()
                attempt.add_done_callback(_discard)
        # That a standby is no primary says least about what is wrong.
        raise min(failures, key=_is_from_a_standby)


async def _connect(host: dict[str, Any]) -> "asyncpg.Connection[Any]":
    try:
        connection: asyncpg.Connection[Any] = await asyncpg.connect(
            **host,
            timeout=limits.DEADLINE_SECONDS,
            # A standby's recall would be stale.
            target_session_attrs=SessionAttribute.primary,
            server_settings={"application_name": "inventory"},
        )
    except OSError:  # An untrusted certificate is a ValueError too.
        raise
    except ValueError:  # asyncpg's message may quote part of the password.
        raise SetupError(MALFORMED) from None
    return connection


def _discard(attempt: "asyncio.Task[asyncpg.Connection[Any]]") -> None:
    if not attempt.cancelled() and not attempt.exception():
        attempt.result().terminate()


def _is_from_a_standby(failure: BaseException) -> bool:
    return isinstance(failure, asyncpg.TargetServerAttributeNotMatched)
