"""A route: its handler, who may call it, and what it takes and gives.

A handler's parameters say what it needs: `caller`, `service`, the path's parameters by name,
`body`, `query` and `headers`. The annotations of the last three are decoded strictly and described
in OpenAPI. In place of `body` it may take `upload: Annotated[Upload, MEDIA_TYPE, ...]`.
It gives an answer, a `Reply`, or an `Annotated[Stream, MEDIA_TYPE]`.
"""

from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_args, get_type_hints

import msgspec

T = TypeVar("T")
Handler = Callable[..., Awaitable[object]]


class Reply(msgspec.Struct, Generic[T], gc=False):
    """An answer whose status may be other than 200."""

    status: int
    content: T
    headers: Sequence[tuple[bytes, bytes]] = ()


class Stream(msgspec.Struct):
    """An answer that is sent as it is made, and no faster than the caller reads it.

    The status goes first, so a handler refuses before it gives one of these.
    """

    chunks: AsyncGenerator[bytes, None]
    headers: Sequence[tuple[bytes, bytes]] = ()
    endless: bool = False
    """Such a stream is ended when the process stops. Others are given time to finish."""


@dataclass
class Route:
    method: str
    path: str
    roles: frozenset[str] | None
    """None means that no key is needed."""
    handler: Handler
    refuses: Sequence[str]

    def __post_init__(self) -> None:
        self.types: dict[str, Any] = get_type_hints(self.handler, include_extras=True)
        body = self.types.get("body")
        self.decoder = msgspec.json.Decoder(body) if body else None
        self.upload: tuple[str, ...] = get_args(self.types.get("upload"))[1:]
        """The media types of a body that is a file."""

    @property
    def media_type(self) -> str | None:
        """Of a streamed answer."""
        kind, *notes = get_args(self.types["return"]) or [None]
        return str(notes[0]) if kind is Stream else None


def route(
    line: str, roles: frozenset[str] | None, refuses: Sequence[str] = ()
) -> Callable[[Handler], Route]:
    """`line` is a method and a path, such as `GET /v1/stock/{sku}`."""
    method, path = line.split()
    return lambda handler: Route(method, path, roles, handler, refuses)


def created_or_replayed(created: bool, content: T) -> Reply[T]:
    return Reply(201 if created else 200, content)
