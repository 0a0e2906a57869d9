"""The ASGI application."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from functools import partial
from typing import Any, cast

from litestar import Litestar, Request, Response
from litestar.exceptions import HTTPException
from litestar.handlers import HTTPRouteHandler
from litestar.types import ASGIApp, Method, Receive, Scope, Send

from inventory.api import (
    checkout,
    events,
    files,
    fulfilment,
    health,
    metrics,
    openapi,
    reference,
    setup,
    stock,
    webhooks,
)
from inventory.api.exchange import Exchange
from inventory.api.route import Route
from inventory.contract.refusals import Refusal
from inventory.service.process import Service

ROUTES = [
    each
    for module in (checkout, fulfilment, stock, setup, files, events, webhooks, health, metrics)
    for each in vars(module).values()
    if isinstance(each, Route)
]

Lifespan = Callable[[], AbstractAsyncContextManager[None]]


def create_app(service: Service, lifespan: Lifespan | None = None) -> ASGIApp:
    exchange = Exchange(service)
    routes = [*ROUTES, openapi.route_for(ROUTES), reference.docs]
    litestar = Litestar(
        [_handler(exchange, route) for route in routes],
        exception_handlers={HTTPException: partial(_no_route, exchange)},
        lifespan=[lambda _: lifespan()] if lifespan else None,
        openapi_config=None,
        logging_config=None,
    )
    # A path with no parameters needs no router, which costs more than a reservation does.
    direct = {(r.method, r.path.encode()): r for r in routes if "{" not in r.path}

    def app(scope: Any, receive: Receive, send: Send) -> Awaitable[None]:
        if scope["type"] == "http":
            if route := direct.get((scope["method"], scope["raw_path"])):
                return exchange.serve(route, scope, receive, send)
            # Litestar would route on the decoded path, where an id's `%2F` is a slash.
            scope["path"] = scope["raw_path"].decode("latin-1")
        return litestar(cast(Scope, scope), receive, send)

    return app


def _handler(exchange: Exchange, route: Route) -> HTTPRouteHandler:
    serve = cast(ASGIApp, partial(exchange.serve, route))

    async def handle() -> ASGIApp:
        return serve

    path = route.path.replace("}", ":str}")
    return HTTPRouteHandler(path, http_method=cast(Method, route.method), status_code=200)(handle)


class _Refused(Response[None]):
    """Hands a refusal of the router's to the exchange."""

    def __init__(self, serve: Callable[..., object]) -> None:
        super().__init__(None)
        self._serve = serve

    def to_asgi_response(self, *_: Any, **__: Any) -> Any:
        return self._serve


def _no_route(
    exchange: Exchange, request: Request[Any, Any, Any], error: HTTPException
) -> _Refused:
    line = f"{request.method} {request.scope['path']}"
    if error.status_code == 404:
        refusal = Refusal("not_found", f"There is no route {line}.")
    elif error.status_code == 405:
        refusal = Refusal("method_not_allowed", f"There is no route {line}.")
        refusal.headers = [(b"allow", (error.headers or {}).get("Allow", "").encode())]
    else:
        refusal = Refusal("invalid_request", f"{error.detail}.")
    return _Refused(partial(exchange.serve, refusal))
