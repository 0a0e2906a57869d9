"""What Redis's building blocks cost, beside our own scripts: `python -m benchmarks.primitives`.

Each figure is the median time from one Python client, over a Unix socket. Ours are the script
call alone, with no recall and no commit.
"""

import statistics
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from itertools import count

import click
import msgspec
import uvloop
from redis.asyncio import Redis

from benchmarks.rig import fresh_rig
from inventory import runtime
from inventory.contract import requests
from inventory.engine import reads
from inventory.engine.decide import decide
from inventory.ledger.access import stores
from inventory.ledger.write_path import commit, recall
from inventory.service.store import Store
from inventory.settings import ServerUrls
from inventory.writes import commands, stock_commands
from inventory.writes.commands import Command

ROUNDS = 200
KEYS = [f"S{number}" for number in range(100)]
READ = "local n = {} for i, key in ipairs(KEYS) do n[i] = redis.call('GET', key) end return n"
DEDUCT = """for _, key in ipairs(KEYS) do
  if tonumber(redis.call('GET', key)) >= 1 then redis.call('DECRBY', key, 1) end end"""
LOCK = """redis.call('SET', KEYS[1], 'token', 'NX', 'PX', 30000)
if redis.call('GET', KEYS[1]) == 'token' then redis.call('DEL', KEYS[1]) end"""

Steps = Sequence[tuple[str | int, ...]]
# The commands, and the same work as a script with its keys.
JOBS: dict[str, tuple[Steps, str, list[str]]] = {
    "100 reads": ([("GET", key) for key in KEYS], READ, KEYS),
    "100 deductions": ([("DECRBY", key, 1) for key in KEYS], DEDUCT, KEYS),
    "lock and unlock": ([("SET", "L", "token", "NX", "PX", 30000), ("DEL", "L")], LOCK, ["L"]),
}


async def median_ms(act: Callable[[], Awaitable[object]]) -> float:
    times = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        await act()
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


async def plain_ways(redis: Redis, steps: Steps, script: str, keys: list[str]) -> list[float]:
    async def singly() -> None:
        for step in steps:
            await redis.execute_command(*step)  # type: ignore[no-untyped-call]

    async def pipelined() -> None:
        pipeline = redis.pipeline(transaction=False)
        for step in steps:
            pipeline.execute_command(*step)
        await pipeline.execute()

    sha = await redis.script_load(script)
    by_source = partial(redis.execute_command, "EVAL", script, len(keys), *keys)
    by_digest = partial(redis.execute_command, "EVALSHA", sha, len(keys), *keys)
    return [await median_ms(way) for way in (singly, pipelined, by_source, by_digest)]


async def script_ms(store: Store, make: Callable[[], list[list[Command]]]) -> float:
    """`make` gives each script's commands, which go in one pipeline."""
    times = []
    for _ in range(ROUNDS):
        calls = make()
        names = [name for call in calls for command in call for name in command.recall]
        recalled = await recall(store.ledger, store.id, names)
        batches = [(call[0].script, [command.request for command in call]) for call in calls]
        started = time.perf_counter()
        *_, last = await decide(store.link.engine, recalled, batches)
        times.append(time.perf_counter() - started)
        assert last.status == "decided"
        assert not any(outcome.refusal for outcome in last.outcomes())
        await commit(store.ledger, recalled.head, last.entries, [last.token], abandon=False)
    return statistics.median(times) * 1000


async def our_ways(store: Store) -> list[float]:
    numbers, lines = count(), [{"sku": key, "quantity": 10**9} for key in KEYS]
    restock = msgspec.convert({"id": "r", "lines": lines}, requests.Restock)
    await store.submit(stock_commands.restock(restock, "bench"))
    head = await stores.head(store.ledger, store.id, 5)

    def reserve(key: str) -> Command:
        return commands.reserve(
            requests.Reserve(str(next(numbers)), [requests.Line(key, 1)]), "bench"
        )

    lock = commands.lock("0", requests.Lock("token"))
    unlock = commands.release_lock("0", requests.ReleaseLock("token"))
    return [
        await median_ms(partial(reads.offers, store.link.engine, head, KEYS, None)),
        await script_ms(store, lambda: [[reserve(key) for key in KEYS]]),
        await script_ms(store, lambda: [[lock], [unlock]]),
    ]


async def measure(urls: ServerUrls) -> None:
    async with runtime.connect(urls) as service, Redis.from_url(urls.redis) as redis:
        await redis.mset(dict.fromkeys(KEYS, 10**9))
        store_id = await stores.create(service.ledger, "primitives")
        assert store_id
        ours = await our_ways(service.store(store_id))
        click.echo(f"{'ms':<16} commands pipeline     EVAL  EVALSHA     ours")
        for (title, job), our_ms in zip(JOBS.items(), ours, strict=True):
            figures = [*await plain_ways(redis, *job), our_ms]
            click.echo(f"{title:<16}" + "".join(f"{figure:9.2f}" for figure in figures))


if __name__ == "__main__":
    with fresh_rig() as rig:
        uvloop.run(measure(rig.urls))
