"""The connection to Redis, and running scripts over it."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import msgspec
from redis.asyncio import ConnectionPool, RedisCluster
from redis.asyncio.cluster import ClusterNode
from redis.exceptions import (
    NoScriptError,
    ReadOnlyError,
    RedisClusterException,
    RedisError,
    ResponseError,
)

from inventory.contract.journal import Head
from inventory.contract.refusals import Unavailable
from inventory.engine import keys, topology
from inventory.engine.scripts import scripts
from inventory.tasks import first_success

_CONNECTIONS = 64

RedisCommand = Sequence[bytes | str | int]


class ScriptCall(NamedTuple):
    script: str
    head: Head
    arguments: Sequence[bytes | str | int] = ()
    more_keys: Sequence[str] = ()
    """Declared after the state hash and the journal."""


@contextmanager
def reaching_redis() -> Iterator[None]:
    try:
        yield
    except (RedisError, RedisClusterException, OSError) as error:
        raise Unavailable("Redis is unavailable", error) from error


class Engine:
    def __init__(self, url: str) -> None:
        self.redis = topology.client(url)
        # Counted per shard, so that a silent one cannot take every connection.
        self._in_use = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(_CONNECTIONS))

    async def close(self) -> None:
        await self.redis.aclose()

    async def ping(self) -> None:
        """In a cluster one shard's answer is enough, since its stores can be served."""
        with reaching_redis():
            if isinstance(self.redis, RedisCluster):
                await _answering_primary(self.redis)
            else:
                await self.redis.ping()

    async def load_scripts(self) -> None:
        """Shows that Redis takes the scripts. Other shards get each with its first call."""
        with reaching_redis():
            where = {}
            if isinstance(self.redis, RedisCluster):
                where["target_nodes"] = await _answering_primary(self.redis)
            for script in scripts().values():
                await self.redis.execute_command("SCRIPT LOAD", script.source, **where)

    async def publish(self, channel: str, messages: Sequence[bytes]) -> None:
        # A demoted primary would take the messages, and tell none of the new one's subscribers.
        _raise_any(await self.send(channel, [("UNLINK", keys.never_set(channel))]))
        commands = [("PUBLISH", channel, message) for message in messages]
        _raise_any(await self.send(channel, commands))

    def shard(self, key: str) -> str:
        """Names the server that has the key, as far as is known."""
        if isinstance(self.redis, RedisCluster) and self.redis.get_default_node():
            with reaching_redis():
                node = self.redis.get_node_from_key(key)
            return node.name if node else ""
        return ""

    async def send(self, key: str, commands: Sequence[RedisCommand]) -> list[Any]:
        """One pipeline to the key's shard. A command that failed has its error as its reply."""
        with reaching_redis():
            async with self._in_use[self.shard(key)]:
                if isinstance(self.redis, RedisCluster):
                    return await _send_to_cluster(self.redis, commands)
                return await _send_to_primary(self.redis.connection_pool, commands)

    async def attempt(self, calls: Sequence[ScriptCall]) -> list[Any]:
        """Runs the calls in one pipeline. A call that failed has its error as its reply."""
        if not calls:
            return []
        key = keys.state(calls[0].head)
        replies = await self.send(key, [_command(call) for call in calls])
        unloaded = [at for at, reply in enumerate(replies) if isinstance(reply, NoScriptError)]
        if unloaded:
            # Sending the source reaches just the server that lacks it, and leaves it loaded.
            again = await self.send(key, [_command(calls[at], whole=True) for at in unloaded])
            for at, reply in zip(unloaded, again, strict=True):
                replies[at] = reply
        return replies

    async def run(self, calls: Sequence[ScriptCall]) -> list[Any]:
        """Like `attempt`, but any call's failure is raised."""
        return _raise_any(await self.attempt(calls))


def _command(call: ScriptCall, *, whole: bool = False) -> RedisCommand:
    script = scripts()[call.script]
    start = ("EVAL", script.source) if whole else ("EVALSHA", script.sha)
    declared = keys.state(call.head), keys.journal(call.head), *call.more_keys
    return *start, len(declared), *declared, msgspec.json.encode(call.head), *call.arguments


async def _send_to_primary(pool: ConnectionPool, commands: Sequence[RedisCommand]) -> list[Any]:
    """A demoted primary keeps its connections, while new ones reach its successor."""
    replies = await _send(pool, commands)
    if refused := [at for at, reply in enumerate(replies) if isinstance(reply, ReadOnlyError)]:
        await pool.disconnect(inuse_connections=False)
        again = await _send(pool, [commands[at] for at in refused])
        for at, reply in zip(refused, again, strict=True):
            replies[at] = reply
    return replies


async def _send(pool: ConnectionPool, commands: Sequence[RedisCommand]) -> list[Any]:
    """redis-py's own pipeline would cost a third more."""
    connection = await pool.get_connection()  # type: ignore[no-untyped-call]
    replies: list[Any] = []
    try:
        await connection.send_packed_command(connection.pack_commands(commands))
        for _ in commands:
            try:
                replies.append(await connection.read_response())
            except ResponseError as error:
                replies.append(error)
    except BaseException:
        await connection.disconnect(nowait=True)  # Replies may still be on their way.
        raise
    finally:
        await pool.release(connection)
    return replies


async def _send_to_cluster(cluster: RedisCluster, commands: Sequence[RedisCommand]) -> list[Any]:
    pipeline = cluster.pipeline(transaction=False)
    for command in commands:
        pipeline.execute_command(*command)
    replies: list[Any] = await pipeline.execute(raise_on_error=False)
    for reply in replies:
        # It also gives the client's own failures as replies.
        if isinstance(reply, Exception) and not isinstance(reply, RedisError):
            raise RedisError(repr(reply)) from reply
    return replies


def _raise_any(replies: list[Any]) -> list[Any]:
    with reaching_redis():
        for reply in replies:
            if isinstance(reply, RedisError):
                raise reply
    return replies


async def _answering_primary(cluster: RedisCluster) -> ClusterNode:
    async def answering(node: ClusterNode) -> ClusterNode:
        await cluster.ping(target_nodes=node)
        return node

    await cluster.initialize()
    if not (primaries := cluster.get_primaries()):
        raise RedisError("The cluster has no primary")
    return await first_success([answering(node) for node in primaries])
