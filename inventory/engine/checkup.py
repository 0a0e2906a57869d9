"""Looks Redis over. It never sends CONFIG, which managed services block."""

import hashlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Any

from redis.asyncio import RedisCluster
from redis.exceptions import ResponseError

from inventory.contract.events import ALERT_CHANNEL
from inventory.contract.findings import Finding, judged
from inventory.contract.refusals import Unavailable
from inventory.engine import probe
from inventory.engine.connection import Engine, ScriptCall, reaching_redis
from inventory.engine.scripts import scripts

Ask = Callable[..., Awaitable[Any]]

_OLDEST_VERSION = 7
_SLOW_MS = 100
_SLOW_LOG_ENTRIES = 128
_DAY_SECONDS = 24 * 3600


async def findings(engine: Engine) -> AsyncIterator[Finding]:
    try:
        await engine.ping()
    except Unavailable as error:
        yield _unreachable("Redis", error)
        return
    for name, ask in _primaries(engine).items():
        try:
            with reaching_redis():
                for check in (_version, _eviction, _scripts, _slow_scripts):
                    found = await _unless_blocked(check, ask)
                    yield found._replace(fact=f"{name}: {found.fact}")
        except Unavailable as error:
            yield _unreachable(name, error)
    try:
        async for found in _writes(engine):
            yield found
    except Unavailable as error:
        yield _unreachable("Redis", error)


async def _writes(engine: Engine) -> AsyncIterator[Finding]:
    for shard, head in (await probe.unused_heads(engine)).items():
        name = f"Redis {shard}".strip()
        [reply] = await engine.attempt([ScriptCall("probe", head, (ALERT_CHANNEL,))])
        if isinstance(reply, Exception):
            advice = "Name a primary that has memory to spare, and let the user write inventory:*."
            yield Finding("problem", f"{name}: refuses a write ({reply})", advice)
            continue
        yield Finding("ok", f"{name}: takes a write")
        fact = f"{name}: {'lets' if reply else 'does not let'} us publish on {ALERT_CHANNEL}"
        advice = f"Allow the user PUBLISH and &{ALERT_CHANNEL}. Alerts wait in Postgres meanwhile."
        yield judged(bool(reply), "problem", fact, advice)


def _primaries(engine: Engine) -> dict[str, Ask]:
    redis = engine.redis
    if not isinstance(redis, RedisCluster):
        return {"Redis": redis.execute_command}
    return {
        f"Redis {node.name}": partial(redis.execute_command, target_nodes=node)
        for node in redis.get_primaries()
    }


def _unreachable(name: str, error: Unavailable) -> Finding:
    advice = "Check INVENTORY_REDIS_URL, and that the server is running. Writes get 503 meanwhile."
    return Finding("problem", f"{name}: does not answer ({error.error})", advice)


async def _unless_blocked(check: Callable[[Ask], Awaitable[Finding]], ask: Ask) -> Finding:
    try:
        return await check(ask)
    except (ResponseError, KeyError) as error:
        subject = check.__name__.strip("_").replace("_", " ")
        advice = "The service works without this. Look it up in your provider's console."
        return Finding("unknown", f"will not tell its {subject} ({error})", advice)


async def _version(ask: Ask) -> Finding:
    version = str((await ask("INFO", "server"))["redis_version"])
    recent = int(version.partition(".")[0]) >= _OLDEST_VERSION
    return judged(recent, "problem", f"version {version}", "Upgrade to Redis 7.0, or to Valkey.")


async def _eviction(ask: Ask) -> Finding:
    memory = await ask("INFO", "memory")
    policy, limit = memory["maxmemory_policy"], memory.get("maxmemory")
    if limit == 0:
        return Finding("ok", f"eviction policy {policy}, with no memory limit")
    advice = (
        "Set maxmemory-policy to noeviction. An evicted store loses no stock, but must be loaded "
        "again, and its rate limits start afresh."
    )
    return judged(policy == "noeviction", "warning", f"eviction policy {policy}", advice)


async def _scripts(ask: Ask) -> Finding:
    """A script is called by its digest, so no process can ever run another release's."""
    shas = [script.sha for script in scripts().values()]
    version = hashlib.sha256("".join(shas).encode()).hexdigest()[:12]
    try:
        known = sum(await ask("SCRIPT EXISTS", *shas))
        for script in scripts().values():
            await ask("SCRIPT LOAD", script.source)
    except ResponseError as error:
        advice = "Allow the user SCRIPT, EVAL and EVALSHA, on Redis 7.0 or newer."
        return Finding("problem", f"refuses the scripts ({error})", advice)
    return Finding("ok", f"takes scripts version {version}; {known} of {len(shas)} were loaded")


async def _slow_scripts(ask: Ask) -> Finding:
    names = {script.sha.encode(): name for name, script in scripts().items()}
    slow = [
        (entry["duration"] // 1000, name)
        for entry in await ask("SLOWLOG GET", _SLOW_LOG_ENTRIES)
        if entry["duration"] >= _SLOW_MS * 1000 and entry["start_time"] > time.time() - _DAY_SECONDS
        for sha, name in names.items()
        if entry["command"].lower().startswith(b"evalsha " + sha)
    ]
    if not slow:
        return Finding("ok", f"the slow log has no script over {_SLOW_MS} ms in the last day")
    milliseconds, name = max(slow)
    return Finding(
        "warning",
        f"slow scripts in the last day: {len(slow)}; the worst, {name}, took {milliseconds} ms",
        "Redis serves nobody else meanwhile. Give it a core of its own, or send smaller batches.",
    )
