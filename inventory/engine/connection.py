"""The connection to Redis, and running scripts over it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import msgspec
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import NoScriptError, RedisError

from inventory.contract import limits
from inventory.contract.chain import Head
from inventory.contract.refusals import Unavailable
from inventory.engine import keys
from inventory.engine.scripts import scripts
from inventory.settings import SetupError

_CONNECTIONS = 64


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
    except (RedisError, OSError) as error:
        raise Unavailable("Redis is unavailable", error) from error


class Engine:
    def __init__(self, url: str) -> None:
        try:
            pool = BlockingConnectionPool.from_url(
                url,
                max_connections=_CONNECTIONS,
                timeout=limits.DEADLINE_SECONDS,
                socket_timeout=limits.DEADLINE_SECONDS,
                socket_connect_timeout=limits.PROBE_SECONDS,
                # A retry after a lost reply would run a script twice.
                retry=Retry(NoBackoff(), 0),
            )
        except ValueError:
            # redis-py's message may quote part of the password.
            raise SetupError(
                "INVENTORY_REDIS_URL must be a redis://, rediss:// or unix:// URL, with any "
                "symbols in its password percent-encoded."
            ) from None
        self.redis = Redis.from_pool(pool)

    async def close(self) -> None:
        await self.redis.aclose()

    async def ping(self) -> None:
        with reaching_redis():
            await self.redis.ping()

    async def load_scripts(self) -> None:
        with reaching_redis():
            for script in scripts().values():
                await self.redis.script_load(script.source)

    async def publish(self, channel: str, messages: Sequence[bytes]) -> None:
        with reaching_redis():
            pipeline = self.redis.pipeline(transaction=False)
            for message in messages:
                pipeline.publish(channel, message)
            await pipeline.execute()

    async def attempt(self, calls: Sequence[ScriptCall]) -> list[Any]:
        """Runs the calls in one pipeline. A call that failed has its error as its reply."""
        replies = await self._pipeline(calls)
        unloaded = [at for at, reply in enumerate(replies) if isinstance(reply, NoScriptError)]
        if unloaded:
            await self.load_scripts()
            again = await self._pipeline([calls[at] for at in unloaded])
            for at, reply in zip(unloaded, again, strict=True):
                replies[at] = reply
        return replies

    async def run(self, calls: Sequence[ScriptCall]) -> list[Any]:
        """Like `attempt`, but any call's failure is raised."""
        replies = await self.attempt(calls)
        with reaching_redis():
            for reply in replies:
                if isinstance(reply, RedisError):
                    raise reply
        return replies

    async def _pipeline(self, calls: Sequence[ScriptCall]) -> list[Any]:
        pipeline = self.redis.pipeline(transaction=False)
        for script, head, arguments, more_keys in calls:
            sha, position = scripts()[script].sha, msgspec.json.encode(head)
            declared = keys.state(head), keys.journal(head), *more_keys
            pipeline.evalsha(sha, len(declared), *declared, position, *arguments)
        with reaching_redis():
            return await pipeline.execute(raise_on_error=False)
