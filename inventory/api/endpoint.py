"""Joins an operation to its handler, for Litestar and for the fast lane.

A handler's parameters say what it needs: `caller`, `service`, the path's ids by name, `body`,
`query`, `headers` or `upload`. It gives an answer, a `Reply` or a `Stream`.

Litestar's own injection would pass unknown and repeated query parameters, would convert a body
leniently, and takes about 60 µs a request. So the route that it gets takes only the request.
"""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Generic, TypeVar, get_type_hints

import msgspec
from litestar import Response, route
from litestar.handlers import HTTPRouteHandler

from inventory.api import bodies, decoding
from inventory.api.access import requires
from inventory.contract import limits, requests
from inventory.contract.declaring import AnyOperation
from inventory.service.keyring import Caller
from inventory.service.process import Service

T = TypeVar("T")
Handler = Callable[..., Awaitable[Any]]


class Reply(msgspec.Struct, Generic[T], gc=False):
    """An answer whose status may be other than 200."""

    status: int
    content: T
    headers: Mapping[str, str] | None = None
    media_type: str = "application/json"


class Endpoint:
    def __init__(self, operation: AnyOperation, handler: Handler, fast: bool) -> None:
        self.operation, self.handler, self.fast = operation, handler, fast
        self.types = get_type_hints(handler)
        self._body = msgspec.json.Decoder(self.types["body"]) if operation.has_json_body else None

    def call(
        self,
        service: Service,
        caller: Caller | None,
        ids: Mapping[str, str],
        body: bytes | bytearray,
        **more: Any,
    ) -> Awaitable[Any]:
        """`ids` and `body` are as they were sent."""
        for name, raw in ids.items():
            more[name] = decoding.decode_id(name, raw)
        if self._body:
            more["body"] = decoding.decode_json(self._body, body)
        if caller:
            more["caller"] = caller
        if "service" in self.types:
            more["service"] = service
        return self.handler(**more)

    def route(self, service: Service) -> HTTPRouteHandler:
        operation = self.operation

        @route(
            operation.path.replace("}", ":str}"),
            http_method=operation.method,  # type: ignore[arg-type]
            status_code=200,
            name=operation.name,
            operation_id=operation.name,
            summary=operation.__doc__,
            tags=[operation.tag],
            guards=[requires(operation.roles)] if operation.roles else [],
            media_type=operation.media_type or None,
            request_max_body_size=limits.FILE_BYTES if operation.uploads else limits.BODY_BYTES,
        )
        async def handle(request: bodies.AnyRequest) -> Response[Any]:
            scope, more = request.scope, dict[str, Any]()
            if "query" in self.types:
                more["query"] = decoding.decode_query(operation.takes, scope["query_string"])
            elif operation.roles:
                decoding.decode_query(requests.Request, scope["query_string"])  # Refuses all of it.
            if "headers" in self.types:
                more["headers"] = decoding.decode_headers(self.types["headers"], request.headers)
            if operation.uploads:
                more["upload"] = bodies.saved(request)
            body = await bodies.read_body(request) if self._body else b""
            answer = await self.call(service, scope.get("user"), scope["path_params"], body, **more)
            if isinstance(answer, Reply):
                return respond(answer)
            return answer if isinstance(answer, Response) else Response(answer)

        return handle


def handles(operation: AnyOperation, *, fast: bool = False) -> Callable[[Handler], Endpoint]:
    """`fast` puts it in the fast lane, which takes ids and a JSON body, and gives JSON."""
    return lambda handler: Endpoint(operation, handler, fast)


def created_or_replayed(created: bool, content: T) -> Reply[T]:
    return Reply(201 if created else 200, content)


def respond(reply: Reply[Any]) -> Response[Any]:
    return Response(
        reply.content, status_code=reply.status, headers=reply.headers, media_type=reply.media_type
    )
