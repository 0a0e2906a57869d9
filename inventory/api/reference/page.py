"""The reference page. It needs no key because it holds no data: it asks for one to read with."""

import base64
import hashlib
from importlib.resources import files

from litestar import MediaType, get

_SHELL, _STYLE, _SCRIPT = (
    (files(__package__) / name).read_bytes() for name in ("page.html", "page.css", "page.js")
)


def _digest(source: bytes) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source).digest()).decode()}'"


# People type a key into this page, so nothing else may run in it, frame it or be sent from it.
_POLICY = {
    "content-security-policy": "default-src 'none'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    f"style-src {_digest(_STYLE)}; script-src {_digest(_SCRIPT)}"
}


@get(
    "/docs",
    name="docs",
    media_type=MediaType.HTML,
    response_headers=_POLICY,
    include_in_schema=False,
)
async def docs() -> bytes:
    return _SHELL.replace(b"/* page.css */", _STYLE).replace(b"/* page.js */", _SCRIPT)
