"""A body that is a file: it goes to disk as it comes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import TemporaryFile
from typing import IO

from litestar.types import HTTPScope, Receive

from inventory.contract.refusals import Refusal, invalid


class Upload:
    def __init__(self, scope: HTTPScope, receive: Receive) -> None:
        self._headers = dict(scope["headers"])
        self._receive = receive

    @asynccontextmanager
    async def saved(self, most_bytes: int) -> AsyncIterator[IO[bytes]]:
        """The file has no name, so that not even a worker that is killed leaves it behind."""
        if self._headers.get(b"content-type", b"").startswith(b"multipart/"):
            raise invalid("body", "send the file itself, not a form (with curl, --data-binary)")
        declared = int(self._headers.get(b"content-length", 0))
        with TemporaryFile() as file:
            while max(declared, file.tell()) <= most_bytes:
                message = await self._receive()
                if message["type"] != "http.request":
                    raise _cut_off()
                await asyncio.to_thread(file.write, message["body"])
                if not message.get("more_body"):
                    break
            if max(declared, file.tell()) > most_bytes:
                raise Refusal("too_large", f"The file is over {most_bytes >> 20} MiB. Split it.")
            if file.tell() < declared:
                raise _cut_off()
            yield file


def _cut_off() -> Refusal:
    return invalid("body", "the connection closed before the file ended")
