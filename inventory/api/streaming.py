"""Sends streamed answers, until they end, the caller leaves or its key is revoked."""

import asyncio
import os
import socket
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from pathlib import Path

from litestar.types import HTTPScope, Receive, Send

from inventory.api.route import Stream
from inventory.contract.refusals import Refusal
from inventory.tasks import cancel

_KEY_CHECK_SECONDS = 2.0
_LAST_WORDS_SECONDS = 1.0

Address = tuple[str, int]


class Streamer:
    def __init__(self, stopping: asyncio.Event) -> None:
        self._stopping = stopping
        self._dismissed: set[Address] = set()

    async def send(
        self,
        stream: Stream,
        check_key: Callable[[], Awaitable[None]],
        scope: HTTPScope,
        receive: Receive,
        send: Send,
    ) -> None:
        """Raising makes Granian drop the connection, so that a part cannot pass for the whole."""
        pouring = asyncio.create_task(_pour(stream, send))
        left = asyncio.create_task(_until_disconnected(receive))
        tasks = [pouring, left, asyncio.create_task(_until_refused(check_key))]
        if stream.endless:
            tasks.append(asyncio.create_task(self._until_stopping()))
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            await cancel(tasks)
        failures = [failure for task in done if (failure := task.exception())]
        if left in done:
            return
        if stream.endless and scope["client"]:
            self._dismiss(scope["client"])
        for failure in failures:
            if not (stream.endless and isinstance(failure, Refusal)):
                raise failure
        await send({"type": "http.response.body", "body": b"", "more_body": False})

    async def _until_stopping(self) -> None:
        await self._stopping.wait()

    def _dismiss(self, client: Address) -> None:
        if not self._dismissed:
            asyncio.get_running_loop().call_later(_LAST_WORDS_SECONDS, self._hang_up)
        self._dismissed.add((client[0], int(client[1])))

    def _hang_up(self) -> None:
        """Granian waits for a stalled reader to take the last bytes, and cannot be told not to."""
        clients, self._dismissed = self._dismissed, set()
        for entry in Path("/dev/fd").iterdir():
            with suppress(OSError):
                if entry.is_socket():
                    _shut_if_among(int(entry.name), clients)


def _shut_if_among(descriptor: int, clients: set[Address]) -> None:
    copy = os.dup(descriptor)  # Granian's threads may close the original at any moment.
    try:
        connection = socket.socket(fileno=copy)
    except OSError:
        os.close(copy)
        raise
    with connection:
        if connection.getpeername()[:2] in clients:
            connection.shutdown(socket.SHUT_RDWR)


async def _pour(stream: Stream, send: Send) -> None:
    async with aclosing(stream.chunks):
        async for chunk in stream.chunks:
            await send({"type": "http.response.body", "body": chunk, "more_body": True})


async def _until_disconnected(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def _until_refused(check_key: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(_KEY_CHECK_SECONDS)
        await check_key()
