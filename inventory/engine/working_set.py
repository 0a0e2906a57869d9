"""Looking into what Redis holds for a store, and keeping it small."""

from collections.abc import AsyncIterator, Sequence

import msgspec

from inventory.contract import limits
from inventory.contract.journal import Entry, Head
from inventory.engine import keys
from inventory.engine.connection import Engine, ScriptCall, reaching_redis
from inventory.engine.decide import parse_entries

# A level takes at least 20 bytes, so one recall brings all the SKUs of such a list.
_INSPECTED_BYTES = 20 * limits.RECALL_LEVELS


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


def by_shard(engine: Engine, heads: Sequence[Head]) -> list[list[Head]]:
    shards: dict[str, list[Head]] = {}
    for head in heads:
        shards.setdefault(engine.shard(keys.state(head)), []).append(head)
    return list(shards.values())


async def positions(engine: Engine, heads: Sequence[Head]) -> list[Position | None]:
    """None for a store whose head is absent or unreadable. The stores share a shard."""
    commands = [("HGET", keys.state(head), "head") for head in heads]
    return [_position(reply) for reply in await engine.send(keys.state(heads[0]), commands)]


def _position(reply: object) -> Position | None:
    try:
        return msgspec.json.decode(reply, type=Position) if isinstance(reply, bytes) else None
    except ValueError:
        return None


async def forget(engine: Engine, heads: Sequence[Head]) -> None:
    """Drops what the ledger held at each head, and renews the keys' expiry.

    A store whose keys are damaged is passed over: its next write leaves them behind.
    """
    while heads:
        more = await engine.attempt([ScriptCall("forget", head) for head in heads])
        heads = [head for head, unfinished in zip(heads, more, strict=True) if unfinished == 1]


async def unlink(engine: Engine, head: Head) -> None:
    await engine.send(keys.state(head), [("UNLINK", keys.state(head), keys.journal(head))])


async def record_names(engine: Engine, head: Head) -> AsyncIterator[list[str]]:
    """Every record's name, in lists that `inspect` takes."""
    names, size = list[str](), 0
    with reaching_redis():
        async for name, record in engine.redis.hscan_iter(keys.state(head), count=limits.READ_SKUS):
            if not name.startswith((b"head", b"j:")):  # Those are the chain's.
                names.append(name.decode())
                size += len(record)
            if len(names) == limits.READ_SKUS or size >= _INSPECTED_BYTES:
                yield names
                names, size = [], 0
    if names:
        yield names


async def inspect(engine: Engine, head: Head, names: Sequence[str]) -> Inspection:
    call = ScriptCall("inspect", head, (msgspec.json.encode(names),))
    [(doubt, entries, records)] = await engine.run([call])
    return Inspection(doubt.decode(), parse_entries(entries), records)
