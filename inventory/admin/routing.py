"""The dashboard's routes: the only check of a request's session, its role and its form's origin.

Each page and form names the operation that it stands for, and admits that operation's roles.
"""

from collections.abc import Awaitable, Callable
from datetime import UTC, tzinfo
from urllib.parse import parse_qsl
from zoneinfo import ZoneInfo

from litestar import HttpMethod
from litestar.handlers import HTTPRouteHandler

from inventory.admin import cookies, forms
from inventory.admin.cookies import AnyRequest
from inventory.admin.rendering import Html, redirect, render
from inventory.api.bodies import read_body
from inventory.api.decoding import decode_query
from inventory.contract import limits
from inventory.contract.declaring import AnyOperation
from inventory.contract.refusals import Refusal
from inventory.ledger.access import sessions
from inventory.service.process import Service


class PageRequest:
    """A request from a browser that is signed in."""

    def __init__(self, http: AnyRequest, session: sessions.Session) -> None:
        self.http = http
        self.session = session
        self.service = service_of(http)
        self.store = self.service.store(session.store_id)
        self.ledger = self.store.ledger
        self.actor = session.key_id
        self.zone = _zone(http.cookies.get("inventory_zone", "UTC"))
        self.now = session.now.astimezone(self.zone)
        self.csrf_token = cookies.csrf_token(cookies.session_id_of(http))
        self.query = _filled(decode_query(dict[str, str], http.scope["query_string"]))
        self.sent: dict[str, str] = {}
        self.ticked: list[str] = []
        """The values of a group of checkboxes, which are all named `ticked`."""
        self.refusal: Refusal | None = None

    def may(self, operation: AnyOperation) -> bool:
        return not operation.roles or self.session.role in operation.roles

    def named(self, name: str) -> str:
        """The id of what the page is about."""
        return forms.named(self.query, name)

    def asked(self, *names: str) -> dict[str, str]:
        return {name: self.query[name] for name in names if name in self.query}

    def fields(self, *names: str) -> dict[str, str]:
        return {name: self.sent[name] for name in names if name in self.sent}

    def form(self, name: str) -> forms.Form:
        """A form's name is the last part of the path that it is sent to."""
        is_refused = self.refusal and self.http.scope["path"].endswith(f"/{name}")
        return forms.Form(self.sent, self.refusal) if is_refused else forms.Form()

    def show(self, template: str, /, **context: object) -> Html:
        status = self.refusal.status if self.refusal else 200
        problem = self.refusal and forms.explain(self.refusal)
        return render(template, status, request=self, problem=problem, **context)


Handler = Callable[[PageRequest], Awaitable[Html]]


class View:
    """A handler, which can also be called to draw its page again around a refused form."""

    def __init__(self, handler: Handler, route: HTTPRouteHandler) -> None:
        self.draw = handler
        self.route = route


def page(path: str, operation: AnyOperation) -> Callable[[Handler], View]:
    return lambda handler: View(handler, _route(HttpMethod.GET, path, operation, handler))


def action(path: str, operation: AnyOperation, on: View) -> Callable[[Handler], View]:
    """Takes a form of the page `on`."""

    def decorate(handler: Handler) -> View:
        async def act(request: PageRequest) -> Html:
            request.sent, request.ticked = await read_form(request.http)
            try:
                return await handler(request)
            except Refusal as refusal:
                request.refusal = refusal
            return await on.draw(request)

        return View(handler, _route(HttpMethod.POST, path, operation, act))

    return decorate


def upload(path: str, operation: AnyOperation) -> Callable[[Handler], View]:
    """Takes a file as the body, which the handler reads."""

    def decorate(handler: Handler) -> View:
        async def act(request: PageRequest) -> Html:
            cookies.check_csrf_token(request.http, request.http.headers.get("x-csrf-token", ""))
            return await handler(request)

        return View(handler, _route(HttpMethod.POST, path, operation, act, takes_file=True))

    return decorate


def service_of(http: AnyRequest) -> Service:
    service: Service = http.app.state.service
    return service


async def read_form(http: AnyRequest) -> tuple[dict[str, str], list[str]]:
    pairs = parse_qsl((await read_body(http)).decode(errors="replace"))
    fields = _filled(dict(pairs))
    cookies.check_csrf_token(http, fields.get("csrf_token", ""))
    return fields, [value for name, value in pairs if name == "ticked"]


def _route(
    method: HttpMethod,
    path: str,
    operation: AnyOperation,
    handler: Handler,
    *,
    takes_file: bool = False,
) -> HTTPRouteHandler:
    async def handle(request: AnyRequest) -> Html:
        session = await sessions.find(service_of(request).ledger, cookies.session_id_of(request))
        if not session:
            return _to_sign_in(request, path)
        signed_in = request.state.page_request = PageRequest(request, session)
        if not signed_in.may(operation):
            needed = " or ".join(sorted(operation.roles or ()))
            detail = f"This needs a key with the role {needed}. Yours has {session.role}."
            raise Refusal("forbidden", detail)
        return await handler(signed_in)

    most = limits.FILE_BYTES if takes_file else limits.BODY_BYTES
    return HTTPRouteHandler(
        path or "/", http_method=method, status_code=200, request_max_body_size=most
    )(handle)


def _to_sign_in(http: AnyRequest, path: str) -> Html:
    if http.method != "GET":
        return redirect("/sign-in", unsaved=1)
    query = http.scope["query_string"].decode("latin-1")
    return redirect("/sign-in", next=f"{path}?{query}" if query else path)


def _filled(fields: dict[str, str]) -> dict[str, str]:
    """A field that was left blank was not given, and spaces around a value are not part of it."""
    return {name: value.strip() for name, value in fields.items() if value.strip()}


def _zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return UTC
