"""The write path taken a step at a time, as a worker that may stop between any two."""

import msgspec

from inventory.contract import requests
from inventory.engine import keys
from inventory.engine.decide import decide
from inventory.ledger.write_path import commit, recall
from inventory.writes import commands
from tests.support.shop import lines


def reserve_command(order_id, quantities, **options):
    body = {"order_id": order_id, "lines": lines(quantities), **options}
    return commands.reserve(msgspec.convert(body, requests.Reserve), "test")


async def recall_for(shop, *names):
    return await recall(shop.service.ledger, shop.id, list(names))


async def decide_only(shop, command, recalled=None):
    recalled = recalled or await recall_for(shop, *command.recall)
    [decision] = await decide(shop.service.engine, recalled, [(command.script, [command.request])])
    return decision


async def commit_only(shop, head, decision):
    ledger = shop.service.ledger
    return await commit(ledger, head, decision.entries, [decision.token], abandon=False)


async def redis_keys(shop):
    head = await shop.head()
    return keys.state(head), keys.journal(head)


async def snapshot(shop):
    """Gives a function that puts the store's Redis keys back as they are now."""
    redis = shop.service.engine.redis
    dumps = {key: await redis.dump(key) for key in await redis_keys(shop)}

    async def restore():
        for key, dump in dumps.items():
            await redis.restore(key, 0, dump, replace=True)

    return restore
