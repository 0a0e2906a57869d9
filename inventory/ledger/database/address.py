"""Database URLs as hosting providers write them. See docs/topologies.md."""

import ssl
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

# Options of libpq and of other clients. asyncpg would send them to the server, which refuses them.
_FOR_OTHER_CLIENTS = frozenset(
    {
        "channel_binding",
        "connect_timeout",
        "connection_limit",
        "fallback_application_name",
        "gssencmode",
        "keepalives",
        "keepalives_count",
        "keepalives_idle",
        "keepalives_interval",
        "pool_timeout",
        "schema",
        "sslcompression",
        "sslsni",
        "supa",
    }
)


class Address(NamedTuple):
    options: dict[str, Any]
    """For `asyncpg.connect`."""
    keeps_statements: bool
    """False behind a pooler that loses prepared statements between transactions."""


def address(url: str) -> Address:
    base, _, query = url.partition("?")
    given = {name: value for name, value in parse_qsl(query) if name not in _FOR_OTHER_CLIENTS}
    options: dict[str, Any] = {}
    if given.pop("ssl", None) in ("true", "1", "require"):
        given.setdefault("sslmode", "require")
    if given.get("sslmode") == "no-verify":
        given["sslmode"] = "require"
    if given.get("sslrootcert") == "system":
        del given["sslrootcert"]
        options["ssl"] = ssl.create_default_context()
    pooled = given.pop("pgbouncer", None) == "true"
    if pooled:
        options["statement_cache_size"] = 0
    return Address({"dsn": f"{base}?{urlencode(given)}", **options}, not pooled)
