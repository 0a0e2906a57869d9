"""The dashboard's application, and its place beside the API."""

from collections.abc import Awaitable
from http import HTTPStatus
from typing import Any

import structlog
from litestar import Litestar, Router
from litestar.datastructures import CacheControlHeader, MutableScopeHeaders, State
from litestar.exceptions import HTTPException
from litestar.static_files import create_static_files_router
from litestar.types import ASGIApp, Message, Receive, Scope, Send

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
from inventory.admin.visit import Page
from inventory.contract.refusals import Refusal, Unavailable
from inventory.service.process import Service

log = structlog.get_logger()

PAGES = [
    each.route
    for module in (overview, stock, sku, reservations, imports, locations, webhooks)
    for each in vars(module).values()
    if isinstance(each, Page)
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


def with_dashboard(api: ASGIApp, service: Service) -> ASGIApp:
    dashboard, exact, below = _create(service), ("/", ROOT), f"{ROOT}/"

    def app(scope: Any, receive: Receive, send: Send) -> Awaitable[None]:
        path = scope.get("path", "")
        return (dashboard if path in exact or path.startswith(below) else api)(scope, receive, send)

    return app


def _create(service: Service) -> ASGIApp:
    static = create_static_files_router("/static", [STATIC], cache_control=_FOR_GOOD)
    return Litestar(
        [sign_in.home, Router(ROOT, route_handlers=[*PAGES, *sign_in.ROUTES, static])],
        state=State({"service": service}),
        exception_handlers={Exception: _error_page},
        before_send=[_add_headers],
        openapi_config=None,
        logging_config=None,
    )


async def _add_headers(message: Message, _: Scope) -> None:
    if message["type"] == "http.response.start":
        headers = MutableScopeHeaders.from_message(message)
        for name, value in _HEADERS.items():
            headers.setdefault(name, value)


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
    title, visit = HTTPStatus(error.status).phrase, request.state.get("visit")
    return render("error", error.status, visit=visit, title=title, detail=forms.explain(error))
