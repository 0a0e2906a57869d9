"""Real writes that show whether Redis would take an order's."""

from redis.asyncio import RedisCluster

from inventory.contract.journal import Head
from inventory.engine import keys
from inventory.engine.connection import Engine, ScriptCall
from inventory.tasks import first_success

_CANDIDATES = 1_000


async def try_write(engine: Engine) -> None:
    """In a cluster one shard is enough, since its stores can be served."""
    heads = await unused_heads(engine)
    await first_success([engine.run([ScriptCall("probe", head)]) for head in heads.values()])


async def unused_heads(engine: Engine) -> dict[str, Head]:
    """For each shard by name, a head whose keys are there. No store's id is negative."""
    shards = 1
    if isinstance(engine.redis, RedisCluster):
        await engine.ping()
        shards = len(engine.redis.get_primaries())
    heads: dict[str, Head] = {}
    for number in range(1, _CANDIDATES):
        head = Head(-number, "probe", 0, "start", starting=True)
        heads.setdefault(engine.shard(keys.state(head)), head)
        if len(heads) == shards:
            break
    return heads
