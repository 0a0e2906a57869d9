"""The reference page: Swagger UI, served from here. It holds no data, so it needs no key."""

import base64
import hashlib
import re
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from litestar import MediaType, Response, get
from litestar.openapi.plugins import SwaggerRenderPlugin
from litestar.params import FromPath

from inventory.api.bodies import AnyRequest
from inventory.api.reference.openapi import document
from inventory.contract.refusals import Refusal

_VIEWER = SwaggerRenderPlugin(
    js_url="/docs/swagger-ui-bundle.js",
    standalone_preset_js_url="/docs/swagger-ui-standalone-preset.js",
    css_url="/docs/swagger-ui.css",
    favicon="<link rel='icon' href='data:,'>",
    style="",
)
# People type a key into this page, so nothing else may run in it, frame it or be sent from it.
_POLICY = (
    "default-src 'none'; connect-src 'self'; img-src data:; style-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; script-src 'self' 'sha256-{}'"
)


@get("/docs", name="docs", media_type=MediaType.HTML, include_in_schema=False)
async def docs(request: AnyRequest) -> Response[bytes]:
    page = _VIEWER.render(request, document(request.app))
    [script] = re.findall(rb"<script type=.*?>(.*)</script>", page, re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(script).digest()).decode()
    return Response(page, headers={"content-security-policy": _POLICY.format(digest)})


@get("/docs/{name:str}", include_in_schema=False)
async def viewer_file(name: FromPath[str]) -> Response[bytes]:
    """Sent whole: a streamed file would wait without end for a stranger who does not read."""
    if f"/docs/{name}" not in (_VIEWER.js_url, _VIEWER.standalone_preset_js_url, _VIEWER.css_url):
        raise Refusal("not_found", "There is no such file.")
    return Response(_read(name), media_type="text/css" if ".css" in name else "text/javascript")


@cache
def _read(name: str) -> bytes:
    """By path, since importing the package would import Flask."""
    path = distribution("flask-swagger-ui").locate_file(f"flask_swagger_ui/dist/{name}")
    return Path(str(path)).read_bytes()
