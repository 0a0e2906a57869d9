"""Looking into what Redis holds for a store, and keeping it small."""

from collections.abc import AsyncIterator, Sequence

import msgspec

from inventory.contract import limits
from inventory.contract.chain import Entry, Head
from inventory.engine import keys
from inventory.engine.connection import Engine, ScriptCall, reaching_redis
from inventory.engine.decide import parse_entries


class Position(msgspec.Struct):
    """A store's head in Redis."""

    seq: int
    token: str
    floor: int


class Inspection(msgspec.Struct):
    doubt: str
    """Why Redis cannot be compared with this head, or empty."""
    uncommitted: list[Entry]
    records: list[bytes | None]


async def positions(engine: Engine, heads: Sequence[Head]) -> list[Position | None]:
    pipeline = engine.redis.pipeline(transaction=False)
    for head in heads:
        pipeline.hget(keys.state(head), "head")
    with reaching_redis():
        replies = await pipeline.execute(raise_on_error=False)
    return [
        msgspec.json.decode(reply, type=Position) if isinstance(reply, bytes) else None
        for reply in replies
    ]


async def forget(engine: Engine, heads: Sequence[Head]) -> None:
    """Drops what the ledger held at each head, and renews the keys' expiry."""
    while heads:
        more = await engine.run([ScriptCall("forget", head) for head in heads])
        heads = [head for head, unfinished in zip(heads, more, strict=True) if unfinished]


async def unlink(engine: Engine, head: Head) -> None:
    with reaching_redis():
        await engine.redis.unlink(keys.state(head), keys.journal(head))


async def record_names(engine: Engine, head: Head) -> AsyncIterator[list[str]]:
    """Every record's name, in lists that `inspect` takes."""
    names: list[str] = []
    with reaching_redis():
        async for name, _ in engine.redis.hscan_iter(keys.state(head), count=limits.READ_SKUS):
            if name != b"head":
                names.append(name.decode())
            if len(names) == limits.READ_SKUS:
                yield names
                names = []
    if names:
        yield names


async def inspect(engine: Engine, head: Head, names: Sequence[str]) -> Inspection:
    call = ScriptCall("inspect", head, (msgspec.json.encode(names),))
    [(doubt, entries, records)] = await engine.run([call])
    return Inspection(doubt.decode(), parse_entries(entries), records)
