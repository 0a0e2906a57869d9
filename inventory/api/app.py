"""The Litestar application."""

from collections.abc import Sequence
from typing import Any

from litestar import Litestar, Request, Response
from litestar.datastructures import State
from litestar.exceptions import HTTPException
from litestar.exceptions.responses import create_exception_response
from litestar.plugins import PluginProtocol

from inventory.api.endpoint import respond
from inventory.api.handlers import ENDPOINTS
from inventory.api.reference import openapi, page
from inventory.api.reporting import Report
from inventory.contract import limits
from inventory.contract.refusals import Refusal
from inventory.service.process import Service

_CODES = {400: "invalid_request", 401: "unauthorized", 403: "forbidden", 413: "too_large"}
_NO_ROUTE = {404: "not_found", 405: "method_not_allowed"}


def create_app(service: Service, plugins: Sequence[PluginProtocol] = (), **more: Any) -> Litestar:
    """`more` is for Litestar."""
    Report.follow_log_level()
    return _Application(
        [*(endpoint.route(service) for endpoint in ENDPOINTS), page.docs, page.viewer_file],
        state=State({"service": service}),
        exception_handlers={Exception: problem},
        openapi_config=openapi.config(),
        logging_config=None,
        request_max_body_size=limits.BODY_BYTES,
        plugins=plugins,
        **more,
    )


class _Application(Litestar):
    """Does what must come before routing, where Litestar runs no middleware."""

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            scope.setdefault("state", {})["service"] = self.state["service"]  # For the server.
            return await super().__call__(scope, receive, send)
        path, callers_id = scope["raw_path"], dict(scope["headers"]).get(b"x-request-id")
        report = scope["report"] = Report(scope["method"], path, callers_id)
        # In the decoded path, an id's `%2F` would be a slash. The router ignores extra slashes.
        if scope["path"].lstrip("/").startswith("v1/"):
            scope["path"] = path.decode("latin-1")
        elif scope["method"] == "HEAD" and path.startswith(b"/health/"):
            scope = scope | {"method": "GET"}  # A copy, so that the server still sends no body.

        async def send_with_id(message: Any) -> None:
            if message["type"] == "http.response.start":
                name = getattr(scope.get("route_handler"), "name", None)
                report.answered(name, message["status"])
                message["headers"] = [*message["headers"], (b"x-request-id", report.request_id)]
            await send(message)

        return await super().__call__(scope, receive, send_with_id)


def problem(request: Request[Any, Any, Any], error: Exception) -> Response[Any]:
    scope: Any = request.scope
    headers = {}
    if isinstance(error, HTTPException):  # From the router, or from a plugin's route.
        status, headers = error.status_code, error.headers or {}
        if status in _NO_ROUTE and "route_handler" not in scope:
            line = f"{request.method} {scope['path']}"
            error = Refusal(_NO_ROUTE[status], f"There is no route {line}.")
        elif code := (_CODES | _NO_ROUTE).get(status):
            error = Refusal(code, f"{error.detail}.")
        elif status != 500:
            return create_exception_response(request, error)
    response = respond(scope["report"].failed(error))
    response.headers.update(headers)
    return response
