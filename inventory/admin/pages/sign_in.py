"""Signing in with a key, and out. The key is sent once, in a form's body, and is not kept."""

import re
from datetime import timedelta

from litestar import get, post
from litestar.response import Redirect

from inventory.admin import cookies, limits
from inventory.admin.cookies import AnyRequest
from inventory.admin.rendering import ROOT, Html, redirect, render
from inventory.admin.routing import read_form, service_of
from inventory.contract.limits import KEYLESS_BODY_BYTES
from inventory.ledger.access import keys, sessions

_OWN_PAGE = re.compile(r"(/[a-z]+)*(\?[!-~]*)?")


@get("/", include_in_schema=False)
async def home() -> Html:
    return redirect()


@get("/sign-in")
async def ask_for_key(request: AnyRequest) -> Html:
    problem = None
    if "unsaved" in request.query_params:
        problem = "You were signed out, so your change was not made. Sign in and make it again."
    return _form(request, 200, request.query_params.get("next", ""), problem)


@post("/sign-in", request_max_body_size=KEYLESS_BODY_BYTES)
async def sign_in(request: AnyRequest) -> Html:
    (form, _), ledger = await read_form(request), service_of(request).ledger
    destination = form.get("next", "")
    digest = keys.digest(form.get("key", "").encode())
    if not (key := (await keys.valid(ledger, [digest])).get(digest)):
        return _form(request, 401, destination, "That key is unknown or revoked.")
    session_id = cookies.new_session_id()
    await sessions.end(ledger, cookies.session_id_of(request))
    await sessions.start(ledger, session_id, key.id, timedelta(hours=limits.SESSION_HOURS))
    path = ROOT + (destination if _OWN_PAGE.fullmatch(destination) else "")
    return Redirect(path, status_code=303, cookies=[cookies.holding(session_id, request)])


@post("/sign-out", request_max_body_size=KEYLESS_BODY_BYTES)
async def sign_out(request: AnyRequest) -> Html:
    await read_form(request)
    await sessions.end(service_of(request).ledger, cookies.session_id_of(request))
    return redirect("/sign-in")


def _form(request: AnyRequest, status: int, destination: str, problem: str | None) -> Html:
    session_id = cookies.session_id_of(request)
    fresh = session_id or cookies.new_session_id()
    page = render(
        "sign_in", status, csrf_token=cookies.csrf_token(fresh), next=destination, problem=problem
    )
    if not session_id:
        page.set_cookie(cookies.holding(fresh, request))
    return page


ROUTES = (ask_for_key, sign_in, sign_out)
