"""What may go wrong between two calls. None of it may change an answer."""

from copy import deepcopy
from unittest.mock import patch

from inventory.contract.refusals import Unavailable
from inventory.engine import working_set
from inventory.writes import write_path
from tests.model import backorders, stock
from tests.support.steps import redis_keys


class Faults:
    BETWEEN_CALLS = ("lose_keys", "flush_all", "go_back", "forget", "flush_scripts")

    def __init__(self, comparison):
        self.comparison, self.shop, self.model = comparison, comparison.shop, comparison.model
        self.redis, self.snapshot = self.shop.service.engine.redis, {}

    async def lose_keys(self):
        await self.shop.lose_redis()

    async def flush_all(self):
        await self.redis.flushall()
        self.model.attempts.clear()

    async def take_snapshot(self):
        self.snapshot = {key: await self.redis.dump(key) for key in await redis_keys(self.shop)}

    async def go_back(self):
        for key, dump in self.snapshot.items():
            await (
                self.redis.restore(key, 0, dump, replace=True) if dump else self.redis.delete(key)
            )

    async def forget(self):
        await working_set.forget(self.shop.service.engine, [await self.shop.head()])

    async def flush_scripts(self):
        await self.redis.script_flush()

    async def die_before_commit(self, random):
        """Leaves a call in the journal alone. The next call commits it, unless Redis loses it."""
        comparison = self.comparison
        call = comparison.caller(random).any()
        with patch.object(write_path, "commit", _dying(write_path.commit)):
            response = await comparison.send(call)
        if not _is_unanswered(response):
            return comparison.judge(call, response)
        before = self.model.books.copy(), list(self.model.alerts)
        comparison.predict(call)
        if lost := random.random() < 0.3:
            await self.lose_keys()
            self.model.books, self.model.alerts = before
        comparison.is_unsettled = not lost and self.model.has_backorders()
        comparison.reached["tail", "lost" if lost else "kept"] += 1
        # A location's alerts follow in the background, where they would merge with another call's.
        # So does covering, and the model does not follow what is held back for it meanwhile.
        again = call.rule is stock.set_location or backorders.cover(deepcopy(self.model.books))
        again = again or random.random() < 0.3
        return await comparison.call(call if again else comparison.caller(random).any())


def _dying(commit):
    async def die_with_entries(ledger, head, entries, *arguments, **options):
        if entries:
            raise Unavailable("The worker died")
        return await commit(ledger, head, entries, *arguments, **options)

    return die_with_entries


def _is_unanswered(response):
    results = response.json().get("results", [{"status": response.status_code}])
    return any(result["status"] == 503 for result in results)
