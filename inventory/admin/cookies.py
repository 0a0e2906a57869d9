"""The session's cookie, and the CSRF token that shows that a form came from one of our pages.

The sign-in page gives a browser a session id that stands for nothing, so that its form has the same
protection as any other. Signing in replaces it with a real one.
"""

import hmac
import secrets
from typing import Any

from litestar import Request
from litestar.datastructures import Cookie

from inventory.contract.refusals import Refusal

AnyRequest = Request[Any, Any, Any]

_NAME = "inventory_session"


def new_session_id() -> str:
    return secrets.token_urlsafe(32)


def session_id_of(request: AnyRequest) -> str:
    return request.cookies.get(_NAME, "")


def holding(session_id: str, request: AnyRequest) -> Cookie:
    https = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
    return Cookie(
        _NAME, path="/admin", value=session_id, httponly=True, samesite="lax", secure=https
    )


def csrf_token(session_id: str) -> str:
    return hmac.new(session_id.encode(), b"csrf", "sha256").hexdigest()


def check_csrf_token(request: AnyRequest, given: str) -> None:
    session_id = session_id_of(request)
    # A neighbouring host can plant a cookie and work out its token, but it cannot set this header.
    from_here = request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")
    matches = hmac.compare_digest(given.encode(), csrf_token(session_id).encode())
    if not (session_id and from_here and matches):
        raise Refusal(
            "forbidden",
            "This form came from another site, or from before you last signed in. "
            "Nothing was changed. Open the page again, with cookies allowed.",
        )
