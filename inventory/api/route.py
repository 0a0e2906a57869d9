"""A route: its handler, who may call it, and what it takes and gives.

A handler's parameters say what it needs: `caller` or `service`, the path's parameters by name,
`body` and `query`. The annotations of the last two are decoded strictly and described in OpenAPI.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_type_hints

import msgspec

T = TypeVar("T")
Handler = Callable[..., Awaitable[object]]


class Reply(msgspec.Struct, Generic[T], gc=False):
    """An answer whose status may be other than 200."""

    status: int
    content: T
    headers: Sequence[tuple[bytes, bytes]] = ()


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


def route(
    line: str, roles: frozenset[str] | None, refuses: Sequence[str] = ()
) -> Callable[[Handler], Route]:
    """`line` is a method and a path, such as `GET /v1/stock/{sku}`."""
    method, path = line.split()
    return lambda handler: Route(method, path, roles, handler, refuses)


def created_or_replayed(created: bool, content: T) -> Reply[T]:
    return Reply(201 if created else 200, content)
