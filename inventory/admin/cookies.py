"""The browser's token, and the proof that a form came from one of our pages.

The sign-in page gives a browser a token that stands for nothing, so that its form has the same
protection as any other. Signing in replaces it with a session's.
"""

import hmac
import secrets
from typing import Any

from litestar import Request
from litestar.datastructures import Cookie

from inventory.contract.refusals import Refusal

AnyRequest = Request[Any, Any, Any]

_NAME = "inventory_session"


def new_token() -> str:
    return secrets.token_urlsafe(32)


def token_of(request: AnyRequest) -> str:
    return request.cookies.get(_NAME, "")


def holding(token: str, request: AnyRequest) -> Cookie:
    https = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
    return Cookie(_NAME, path="/admin", value=token, httponly=True, samesite="lax", secure=https)


def proof(token: str) -> str:
    return hmac.new(token.encode(), b"csrf", "sha256").hexdigest()


def check_proof(request: AnyRequest, given: str) -> None:
    token = token_of(request)
    # A neighbouring host can plant a cookie whose proof it knows, but it cannot set this header.
    from_here = request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")
    if not (token and from_here and hmac.compare_digest(given.encode(), proof(token).encode())):
        raise Refusal(
            "forbidden",
            "This form came from another site, or from before you last signed in. "
            "Nothing was changed. Open the page again, with cookies allowed.",
        )
