"""The dashboard, as a plugin of the application."""

from http import HTTPStatus

import structlog
from litestar import Router
from litestar.config.app import AppConfig
from litestar.datastructures import CacheControlHeader, MutableScopeHeaders
from litestar.exceptions import HTTPException
from litestar.plugins import InitPlugin
from litestar.static_files import create_static_files_router
from litestar.types import ASGIApp, ControllerRouterHandler, Message, Receive, Scope, Send

from inventory.admin import forms
from inventory.admin.cookies import AnyRequest
from inventory.admin.pages import (
    imports,
    locations,
    overview,
    reservations,
    sign_in,
    sku,
    stock,
    webhooks,
)
from inventory.admin.rendering import ROOT, STATIC, Html, redirect, render
from inventory.admin.routing import View
from inventory.api.app import problem
from inventory.contract.refusals import Refusal, Unavailable

log = structlog.get_logger()

PAGES = [
    each.route
    for module in (overview, stock, sku, reservations, imports, locations, webhooks)
    for each in vars(module).values()
    if isinstance(each, View)
]

_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    # Going back then draws a form with a new id, and shows nothing after signing out.
    "cache-control": "no-store",
}
_FOR_GOOD = CacheControlHeader(max_age=365 * 24 * 3600, immutable=True)


class Dashboard(InitPlugin):
    def on_app_init(self, app_config: AppConfig) -> AppConfig:
        static = create_static_files_router("/static", [STATIC], cache_control=_FOR_GOOD)
        routes: list[ControllerRouterHandler] = [*PAGES, *sign_in.ROUTES, static]
        app_config.route_handlers += [
            sign_in.home,
            Router(ROOT, route_handlers=routes, middleware=[_guarded], include_in_schema=False),
        ]
        # Not the router's handler, which would miss a path or a method that has no route.
        app_config.exception_handlers[Exception] = _error
        return app_config


def _guarded(app: ASGIApp) -> ASGIApp:
    """Litestar's `response_headers` would not reach the static files."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableScopeHeaders.from_message(message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await app(scope, receive, send_with_headers)

    return serve


def _error(request: AnyRequest, error: Exception) -> Html:
    if not f"{request.scope['path']}/".startswith(f"{ROOT}/"):
        return problem(request, error)
    page = _error_page(request, error)
    page.headers.update(_HEADERS)
    return page


def _error_page(request: AnyRequest, error: Exception) -> Html:
    about = {"method": request.method, "path": request.scope["path"]}
    if isinstance(error, HTTPException) and error.status_code == 405 and request.method == "GET":
        return redirect()  # The address of a refused form, opened again.
    if isinstance(error, HTTPException) and error.status_code < 500:
        error = Refusal("not_found", "There is no such page.")
    if not isinstance(error, Refusal):
        log.error("page_failed", exc_info=error, **about)
        error = Refusal("internal_error")
    elif isinstance(error, Unavailable):
        log.warning("page_unavailable", cause=error.cause, error=error.error, **about)
    title, detail = HTTPStatus(error.status).phrase, forms.explain(error)
    signed_in = request.state.get("page_request")
    return render("error", error.status, request=signed_in, title=title, detail=detail)
