"""The reference page. It needs no key because it holds no data: it asks for one to read with."""

import base64
import hashlib
from collections.abc import AsyncGenerator
from importlib.resources import files
from typing import Annotated

from inventory.api.route import Stream, route

_SHELL, _STYLE, _SCRIPT = (
    (files(__name__) / name).read_bytes() for name in ("page.html", "page.css", "page.js")
)
_PAGE = _SHELL.replace(b"/* page.css */", _STYLE).replace(b"/* page.js */", _SCRIPT)


def _digest(source: bytes) -> bytes:
    return b"'sha256-%b'" % base64.b64encode(hashlib.sha256(source).digest())


# People type a key into this page, so nothing else may run in it, frame it or be sent from it.
_POLICY = (
    b"default-src 'none'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    b"frame-ancestors 'none'; style-src %b; script-src %b" % (_digest(_STYLE), _digest(_SCRIPT))
)


@route("GET /docs", None)
async def docs() -> Annotated[Stream, "text/html; charset=utf-8"]:
    async def page() -> AsyncGenerator[bytes, None]:
        yield _PAGE

    return Stream(page(), [(b"content-security-policy", _POLICY)])
