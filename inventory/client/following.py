"""A reader's place in the event stream, which outlasts its connections."""

import math
from collections.abc import Collection, Iterator

import httpx
import msgspec

from inventory.client.call import Attempts, Call
from inventory.client.preparing import query
from inventory.contract import limits
from inventory.contract.events import Follow, Message
from inventory.contract.operations import Events

_SILENCE_SECONDS = 2 * limits.HEARTBEAT_SECONDS
RECONNECT_SECONDS = 0.25
"""Keeps a proxy that ends every stream at once from being asked in a tight loop."""

_message = msgspec.json.Decoder(Message).decode


class Following:
    def __init__(self, types: Collection[str] | None, after: str | None, retries: int) -> None:
        self._follow = Follow(None if types is None else ",".join(types), after)
        self._pending = b""
        self.attempts = Attempts(retries)

    def call(self) -> Call[Message]:
        return Call(
            Events.stream_events.method,
            Events.stream_events.path,
            _message,
            query(self._follow),
            options={"timeout": _SILENCE_SECONDS},
            streams=Events.stream_events.media_type,
        )

    def connected(self, response: httpx.Response) -> None:
        """An address that has worked once is worth waiting for, however long it takes."""
        self.call().check_media_type(response)
        self._pending, self.attempts = b"", Attempts(math.inf)

    def read(self, chunk: bytes) -> Iterator[Message]:
        """Splits bytes, since text would also split at a U+2028 in a SKU."""
        *frames, self._pending = (self._pending + chunk).split(b"\n\n")
        for frame in frames:
            fields = dict(line.partition(b": ")[::2] for line in frame.split(b"\n"))
            if b"id" in fields:
                self._follow.after = fields[b"id"].decode()
            if b"data" in fields:
                yield _message(fields[b"data"])
