"""The only reader of the environment."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from urllib.parse import SplitResult, unquote_to_bytes, urlsplit

from platformdirs import user_cache_path, user_data_path

DEFAULT_URL = "http://127.0.0.1:8000"
LOG_LEVELS = ("debug", "info", "warning", "error")
_MOST_DAYS = 36_500
_SHORTEST_ADMIN_KEY = 12
_MAY_HOLD_AT = re.compile(r"(\w*(user|name|password|passfile)|host|path|options|ssl\w+)=")
_LIBPQ_FILES = {
    "sslrootcert": "root.crt",
    "sslcrl": "root.crl",
    "sslcert": "postgresql.crt",
    "sslkey": "postgresql.key",
}
_METRICS_FOLDER = "PROMETHEUS_MULTIPROC_DIR"

Networks = tuple[IPv4Network | IPv6Network, ...]


class SetupError(Exception):
    """Something that the operator must put right. Commands print it as one line."""


@dataclass(frozen=True)
class ServerUrls:
    redis: str = field(repr=False)
    database: str = field(repr=False)


@dataclass(frozen=True)
class Settings:
    urls: ServerUrls | None
    """None means the embedded servers."""
    data_dir: Path
    cache_dir: Path
    admin_key: str | None = field(repr=False)
    log_level: str
    event_days: int | None
    """None means the default."""
    webhook_networks: Networks
    """Where webhooks may go besides the public internet."""
    tracing: bool


@dataclass(frozen=True)
class ServiceAccess:
    """How the commands that call the API reach it."""

    url: str = field(repr=False)
    key: str = field(repr=False)


def load_service() -> ServiceAccess:
    key = _key("API_KEY") or _key("ADMIN_KEY")
    if not key:
        raise SetupError("INVENTORY_API_KEY is not set. `inventory keys create` makes a key.")
    return ServiceAccess(_get("URL") or DEFAULT_URL, key)


def load() -> Settings:
    admin_key = _key("ADMIN_KEY")
    if admin_key and len(admin_key) < _SHORTEST_ADMIN_KEY:
        raise SetupError(
            f"INVENTORY_ADMIN_KEY must have at least {_SHORTEST_ADMIN_KEY} characters. "
            "`openssl rand -hex 24` makes a good one."
        )
    log_level = (_get("LOG_LEVEL") or "info").lower()
    if log_level not in LOG_LEVELS:
        raise SetupError(f"INVENTORY_LOG_LEVEL must be one of {', '.join(LOG_LEVELS)}.")
    # Under root, Postgres runs as another user, who cannot reach programs in root's home.
    cache_dir = Path("/var/cache/inventory") if os.geteuid() == 0 else user_cache_path("inventory")
    return Settings(
        urls=_urls(),
        data_dir=_folder("DATA_DIR", user_data_path("inventory")),
        cache_dir=_folder("CACHE_DIR", cache_dir),
        admin_key=admin_key,
        log_level=log_level,
        event_days=_days("EVENT_DAYS"),
        webhook_networks=_networks("WEBHOOK_ALLOWED_NETWORKS"),
        tracing=any(
            os.environ.get(f"OTEL_EXPORTER_OTLP_{kind}ENDPOINT") for kind in ("", "TRACES_")
        ),
    )


def split_server_url(url: str) -> SplitResult:
    """A password with a bare `/`, `?` or `#` would pass for a host and a port, and be logged."""
    parts = urlsplit(url)
    options = [option for option in parts.query.split("&") if not _MAY_HOLD_AT.match(option)]
    if "#" in url or (parts.netloc and "@" in "".join([parts.path, *options])):
        raise ValueError("a symbol is not percent-encoded")
    if b"\0" in unquote_to_bytes(url):  # It raises for bytes that are not UTF-8.
        raise ValueError("no server takes a NUL")
    return parts


def libpq_tls() -> dict[str, str]:
    """The TLS options that libpq's variables and files give where a database URL does not."""
    found = {}
    for name, file in _LIBPQ_FILES.items():
        with suppress(RuntimeError, OSError):  # There is no home, or it is closed to this user.
            if (path := Path.home() / ".postgresql" / file).exists():
                found[name] = str(path)
    for name in ("sslmode", *_LIBPQ_FILES):
        if value := os.environ.get(f"PG{name.upper()}"):
            found[name] = value
    return found


def metrics_folder() -> str | None:
    return os.environ.get(_METRICS_FOLDER)


def share_metrics(folder: str) -> None:
    """Has the processes that are started from here on keep their metrics in this folder."""
    os.environ[_METRICS_FOLDER] = folder


def _get(name: str) -> str | None:
    return os.environ.get(f"INVENTORY_{name}") or None


def _key(name: str) -> str | None:
    key = _get(name)
    if key and not re.fullmatch(r"[!-~]+", key):
        raise SetupError(f"INVENTORY_{name} must be printable ASCII, with no spaces.")
    return key


def _folder(name: str, default: Path) -> Path:
    return Path(_get(name) or default).expanduser().absolute()


def _days(name: str) -> int | None:
    text = _get(name)
    if text and not (re.fullmatch(r"[0-9]{1,5}", text) and 1 <= int(text) <= _MOST_DAYS):
        raise SetupError(f"INVENTORY_{name} must be a whole number from 1 to {_MOST_DAYS}.")
    return int(text) if text else None


def _networks(name: str) -> Networks:
    try:
        return tuple(ip_network(each) for each in (_get(name) or "").replace(",", " ").split())
    except ValueError as error:
        raise SetupError(
            f"INVENTORY_{name} must list networks, such as 10.0.0.0/8,::1/128: {error}."
        ) from None


def _urls() -> ServerUrls | None:
    redis, database = _get("REDIS_URL"), _get("DATABASE_URL")
    if not redis and not database:
        return None
    if not redis or not database:
        raise SetupError(
            f"INVENTORY_{'DATABASE' if redis else 'REDIS'}_URL is not set. Set both "
            "INVENTORY_REDIS_URL and INVENTORY_DATABASE_URL, or neither for the embedded servers."
        )
    if not database.startswith(("postgresql://", "postgres://")):
        raise SetupError("INVENTORY_DATABASE_URL must start with postgresql:// or postgres://.")
    return ServerUrls(redis, database)
