"""One request to the dashboard: the only check of its session, its role and its form's origin."""

from collections.abc import Awaitable, Callable
from datetime import UTC, tzinfo
from urllib.parse import parse_qsl
from zoneinfo import ZoneInfo

from litestar import HttpMethod
from litestar.handlers import HTTPRouteHandler

from inventory.admin import cookies, forms
from inventory.admin.cookies import AnyRequest
from inventory.admin.rendering import Html, redirect, render
from inventory.api.decoding import decode_query, read_body
from inventory.contract.refusals import Refusal
from inventory.ledger.access import sessions
from inventory.service.process import Service


class Visit:
    def __init__(self, request: AnyRequest, session: sessions.Session) -> None:
        self.request = request
        self.session = session
        self.service = service_of(request)
        self.store = self.service.store(session.store_id)
        self.ledger = self.store.ledger
        self.actor = session.key_id
        self.zone = _zone(request.cookies.get("inventory_zone", "UTC"))
        self.now = session.now.astimezone(self.zone)
        self.proof = cookies.proof(cookies.token_of(request))
        self.query = _filled(decode_query(dict[str, str], request.scope["query_string"]))
        self.sent: dict[str, str] = {}
        self.ticked: list[str] = []
        """The values of a group of checkboxes, which are all named `ticked`."""
        self.refusal: Refusal | None = None

    def may(self, roles: frozenset[str]) -> bool:
        return self.session.role in roles

    def named(self, name: str) -> str:
        """The id of what the page is about."""
        return forms.named(self.query, name)

    def asked(self, *names: str) -> dict[str, str]:
        return {name: self.query[name] for name in names if name in self.query}

    def fields(self, *names: str) -> dict[str, str]:
        return {name: self.sent[name] for name in names if name in self.sent}

    def form(self, name: str) -> forms.Form:
        """A form's name is the last part of the path that it is sent to."""
        is_refused = self.refusal and self.request.scope["path"].endswith(f"/{name}")
        return forms.Form(self.sent, self.refusal) if is_refused else forms.Form()

    def show(self, template: str, /, **context: object) -> Html:
        status = self.refusal.status if self.refusal else 200
        problem = self.refusal and forms.explain(self.refusal)
        return render(template, status, visit=self, problem=problem, **context)


Handler = Callable[[Visit], Awaitable[Html]]


class Page:
    """A handler, which can also be called to draw its page again around a refused form."""

    def __init__(self, handler: Handler, route: HTTPRouteHandler) -> None:
        self.draw = handler
        self.route = route


def page(path: str, roles: frozenset[str]) -> Callable[[Handler], Page]:
    return lambda handler: Page(handler, _route(HttpMethod.GET, path, roles, handler))


def action(path: str, roles: frozenset[str], on: Page) -> Callable[[Handler], Page]:
    """Takes a form of the page `on`."""

    def decorate(handler: Handler) -> Page:
        async def act(visit: Visit) -> Html:
            visit.sent, visit.ticked = await read_form(visit.request)
            try:
                return await handler(visit)
            except Refusal as refusal:
                visit.refusal = refusal
            return await on.draw(visit)

        return Page(handler, _route(HttpMethod.POST, path, roles, act))

    return decorate


def upload(path: str, roles: frozenset[str]) -> Callable[[Handler], Page]:
    """Takes a file as the body, which the handler reads."""

    def decorate(handler: Handler) -> Page:
        async def act(visit: Visit) -> Html:
            cookies.check_proof(visit.request, visit.request.headers.get("x-proof", ""))
            return await handler(visit)

        return Page(handler, _route(HttpMethod.POST, path, roles, act))

    return decorate


def service_of(request: AnyRequest) -> Service:
    service: Service = request.app.state.service
    return service


async def read_form(request: AnyRequest) -> tuple[dict[str, str], list[str]]:
    pairs = parse_qsl((await read_body(request.receive)).decode(errors="replace"))
    fields = _filled(dict(pairs))
    cookies.check_proof(request, fields.get("proof", ""))
    return fields, [value for name, value in pairs if name == "ticked"]


def _route(
    method: HttpMethod, path: str, roles: frozenset[str], handler: Handler
) -> HTTPRouteHandler:
    async def handle(request: AnyRequest) -> Html:
        session = await sessions.find(service_of(request).ledger, cookies.token_of(request))
        if not session:
            return _to_sign_in(request, path)
        visit = request.state.visit = Visit(request, session)
        if not visit.may(roles):
            needed = " or ".join(sorted(roles))
            detail = f"This needs a key with the role {needed}. Yours has {session.role}."
            raise Refusal("forbidden", detail)
        return await handler(visit)

    return HTTPRouteHandler(path or "/", http_method=method, status_code=200)(handle)


def _to_sign_in(request: AnyRequest, path: str) -> Html:
    if request.method != "GET":
        return redirect("/sign-in", unsaved=1)
    query = request.scope["query_string"].decode("latin-1")
    return redirect("/sign-in", next=f"{path}?{query}" if query else path)


def _filled(fields: dict[str, str]) -> dict[str, str]:
    """A field that was left blank was not given, and spaces around a value are not part of it."""
    return {name: value.strip() for name, value in fields.items() if value.strip()}


def _zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return UTC
