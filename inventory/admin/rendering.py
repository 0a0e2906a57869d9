"""Templates, and how values are written in them. Whatever is not a template is escaped."""

import hashlib
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
import msgspec
from litestar import MediaType, Response
from litestar.response import Redirect
from msgspec.structs import astuple

from inventory.admin import limits
from inventory.contract.answers import Reservation
from inventory.contract.operations import Operations

ROOT = "/admin"
STATIC = Path(__file__).parent / "static"

Html = Response[Any]

_UNITS = (("d", 86_400), ("h", 3_600), ("min", 60))


def url(path: str = "", /, **query: object) -> str:
    """Ids go in the query, because a browser would resolve a SKU such as `..` in a path."""
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return ROOT + path + (f"?{urlencode(given, quote_via=quote)}" if given else "")


def render(template: str, status: int = 200, /, **context: object) -> Html:
    content = _templates.get_template(f"{template}.html").render(context)
    return Response(content, status_code=status, media_type=MediaType.HTML)


def redirect(path: str = "", /, **query: object) -> Html:
    return Redirect(url(path, **query), status_code=303)


def number(value: int | None, most: int | None = None) -> str:
    if value is None:
        return "—"
    return f"{most:,}+" if most and value > most else f"{value:,}".replace("-", "\N{MINUS SIGN}")


def _signed(value: int) -> str:
    return f"+{value:,}" if value > 0 else number(value or None)


def _local(timestamp: str, zone: tzinfo) -> datetime:
    return datetime.fromisoformat(timestamp).astimezone(zone)


def _from_now(timestamp: str, now: datetime) -> str:
    seconds = (datetime.fromisoformat(timestamp) - now).total_seconds()
    for unit, length in _UNITS:
        if abs(seconds) >= length:
            span = f"{round(abs(seconds) / length)} {unit}"
            return f"in {span}" if seconds > 0 else f"{span} ago"
    return "within a minute" if seconds > 0 else "just now"


def _unshipped(order: Reservation, sku: str) -> int:
    """Units of the SKU, on its own or in kits."""
    return sum(
        (line.quantity - line.fulfilled) * per_unit
        for line in order.lines
        for name, per_unit in [(line.sku, 1), *map(astuple, line.components or ())]
        if name == sku
    )


def _asset(path: Path) -> str:
    """Its address changes with its content, so that browsers can keep it for good."""
    return url(f"/static/{path.name}", v=hashlib.sha256(path.read_bytes()).hexdigest()[:12])


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("inventory.admin"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(
    number=number,
    signed=_signed,
    local=_local,
    from_now=_from_now,
    unshipped=_unshipped,
    json=lambda value: msgspec.json.encode(value).decode(),
)
_templates.tests.update(short=lambda level: level.on_hand < level.reserved)
_templates.globals.update(
    url=url,
    operations=Operations,
    limits=limits,
    assets={p.name: _asset(p) for p in STATIC.iterdir()},
)
