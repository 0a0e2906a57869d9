"""From a URL to a redis-py client: standalone, Sentinel or Cluster. See docs/topologies.md."""

from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from redis.asyncio import ConnectionPool, Redis, RedisCluster, Sentinel
from redis.asyncio.cluster import ClusterNode
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisClusterException, RedisError

from inventory.contract import limits
from inventory.settings import SetupError, split_server_url

Client = Redis | RedisCluster

_REDIS_PORT, _SENTINEL_PORT = 6379, 26379
# The engine queues its own calls, far below this. redis-py would raise rather than wait.
_CONNECTIONS = 1024


class _Primary(Redis):
    """Whichever server the sentinels name. It owns the connections to them."""

    watchers: Sentinel

    async def aclose(self, close_connection_pool: bool | None = None) -> None:
        await super().aclose(close_connection_pool)
        await self.watchers.aclose()


def client(url: str) -> Client:
    """Connects to nothing yet."""
    try:
        parts = split_server_url(url)
        scheme, _, topology = parts.scheme.partition("+")
        if topology == "sentinel":
            return _sentinel(scheme, parts)
        if topology == "cluster":
            return _cluster(scheme, parts)
        return _checked(Redis.from_pool(ConnectionPool(**_options(url))))
    except (KeyError, TypeError, ValueError, RedisError, RedisClusterException):
        # redis-py's message may quote part of the password.
        raise SetupError(
            "INVENTORY_REDIS_URL must be redis://HOST, redis+sentinel://HOST,HOST/NAME, "
            "redis+cluster://HOST,HOST (each with rediss for TLS) or unix://PATH, with only "
            "redis-py's options, and any symbols in its password percent-encoded."
        ) from None


def _options(url: str) -> dict[str, Any]:
    return {
        # A client looks for a new primary when its socket times out, but not when it is cancelled.
        # So this must come well before the deadline.
        "socket_timeout": limits.DEADLINE_SECONDS / 2,
        "socket_connect_timeout": limits.PROBE_SECONDS,
        **parse_url(url),
        "max_connections": _CONNECTIONS,
        "decode_responses": False,
        "encoding": "utf-8",
        # A retry after a lost reply would run a script twice.
        "retry": Retry(NoBackoff(), 0),
    }


def _checked(redis: Redis) -> Redis:
    """An unknown option would otherwise be found by the first request."""
    redis.connection_pool.make_connection()  # type: ignore[no-untyped-call]
    return redis


def _shared_options(scheme: str, parts: SplitResult) -> dict[str, Any]:
    """What a URL with several hosts says about all of them."""
    credentials, at, _ = parts.netloc.rpartition("@")
    options = _options(f"{scheme}://{credentials}{at}?{parts.query}")
    options.pop("connection_class", None)
    return {**options, "ssl": {"redis": False, "rediss": True}[scheme]}


def _addresses(parts: SplitResult, default_port: int) -> list[tuple[str, int]]:
    hosts = [urlsplit(f"//{host}") for host in parts.netloc.rpartition("@")[2].split(",")]
    if not all(host.hostname for host in hosts):
        raise ValueError("a host is empty")
    return [(str(host.hostname), host.port or default_port) for host in hosts]


def _sentinel(scheme: str, parts: SplitResult) -> Redis:
    name, _, database = parts.path.strip("/").partition("/")
    if not name:
        raise ValueError("the primary has no name")
    options = _shared_options(scheme, parts)
    for_sentinels = {
        **{key: value for key, value in options.items() if key.startswith("ssl")},
        "username": options.pop("sentinel_username", None),
        "password": options.pop("sentinel_password", None),
        # A silent sentinel must leave time to ask the next.
        "socket_timeout": limits.PROBE_SECONDS / 2,
        "socket_connect_timeout": limits.PROBE_SECONDS / 2,
    }
    sentinel = Sentinel(_addresses(parts, _SENTINEL_PORT), sentinel_kwargs=for_sentinels)
    options.setdefault("db", int(database or 0))
    primary: _Primary = sentinel.master_for(unquote(name), _Primary, **options)
    primary.watchers = sentinel
    return _checked(primary)


def _cluster(scheme: str, parts: SplitResult) -> RedisCluster:
    if parts.path.strip("/") not in ("", "0"):
        raise ValueError("a cluster has only database 0")
    return RedisCluster(
        startup_nodes=[ClusterNode(*address) for address in _addresses(parts, _REDIS_PORT)],
        # Writes resume within a second of a failover.
        topology_refresh_min_interval=limits.PROBE_SECONDS / 4,
        **_shared_options(scheme, parts),
    )
