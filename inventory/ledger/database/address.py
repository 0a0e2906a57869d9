"""Database URLs as hosting providers write them. See docs/topologies.md."""

import re
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode

from inventory.ledger.database import tls
from inventory.settings import SetupError, split_server_url

# Options of libpq and of other clients. asyncpg would send them to the server, which refuses them.
_FOR_OTHER_CLIENTS = frozenset(
    {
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
_HOST = re.compile(r"(?:\[(?P<ipv6>[^]]+)\]|(?P<name>[^][:@]+))(?::(?P<port>[0-9]*))?")

MALFORMED = (
    "INVENTORY_DATABASE_URL is malformed. Check its hosts, ports and options, and percent-encode "
    "any symbols in its password."
)


class Address(NamedTuple):
    hosts: list[dict[str, Any]]
    """For each host, the arguments of `asyncpg.connect`."""
    keeps_statements: bool
    """False behind a pooler that loses prepared statements between transactions."""


def address(url: str) -> Address:
    try:
        return _address(url)
    except ValueError:  # Its message may quote part of the password.
        raise SetupError(MALFORMED) from None


def _address(url: str) -> Address:
    parts = split_server_url(url)
    if parts.netloc.count("@") > 1:
        raise ValueError("asyncpg would take the end of the password for a host")
    given = {
        name: value for name, value in parse_qsl(parts.query) if name not in _FOR_OTHER_CLIENTS
    }
    options: dict[str, Any] = {"ssl": tls.settle(given)}
    pooled = given.pop("pgbouncer", None) == "true"
    if pooled:
        options["statement_cache_size"] = 0
    options["dsn"] = f"{parts.scheme}://{parts.netloc}{parts.path}?{urlencode(given)}"
    hosts = _hosts(parts.netloc.rpartition("@")[2], given)
    return Address([options | host for host in hosts], not pooled)


def _hosts(listed: str, given: dict[str, str]) -> list[dict[str, Any]]:
    """What the URL leaves out, asyncpg takes from libpq's variables and defaults."""
    if not listed and "host" not in given:
        return [{}]
    names = (listed or given["host"]).split(",")
    ports = given.get("port", "").split(",")
    hosts = []
    for written, shared in zip(
        names, ports * len(names) if len(ports) == 1 else ports, strict=True
    ):
        if written.startswith("/"):
            name, port = written, shared
        elif found := _HOST.fullmatch(written):
            name, port = unquote(found["ipv6"] or found["name"]), found["port"] or shared
        else:
            raise ValueError("a host is malformed")
        if port and not 0 < int(port) < 2**16:
            raise ValueError("a port is out of range")
        hosts.append({"host": name, "port": int(port) if port else None})
    return hosts
