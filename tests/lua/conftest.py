"""Calls scripts directly, in Redis alone: no ledger, and the time is whatever a test says."""

import json
import secrets

import msgspec
import pytest

from inventory.contract.journal import Head, Recall, rows
from inventory.engine import keys
from inventory.engine.connection import ScriptCall
from inventory.engine.decide import decide
from inventory.ledger.subscribers.events import decode_items

ORDER_DEFAULTS = {"ttl_ms": 1000, "confirm": False, "fingerprint": "f"}


class Scripts:
    """Stands where a worker would, with a ledger that is empty and commits nothing unasked."""

    def __init__(self, engine, store_record):
        self.engine = engine
        self.head = Head(secrets.randbelow(10**12), "g", 0, "start", True)
        self.state, self.journal = keys.state(self.head), keys.journal(self.head)
        self.now_ms = 1_000_000
        self.recalled = {"t:": store_record}

    async def call(self, script, *requests):
        recall = Recall(self.head, self.now_ms, json.dumps(self.recalled))
        signed = [{"actor": "test", **request} for request in requests]
        [self.last] = await decide(self.engine, recall, [(script, signed)])
        return self.last

    async def run(self, script, **request):
        """One request's outcome. Whatever the script asks for is absent from the ledger."""
        while (await self.call(script, request)).status == "missing":
            self.recalled |= dict.fromkeys(self.last.missing())
        assert self.last.status == "decided", self.last.payload
        return json.loads(self.last.payload)[0]

    async def refused(self, script, **request):
        """The refusal's code. A refusal must leave Redis as it was."""
        before = await self.contents()
        outcome = await self.run(script, **request)
        assert await self.contents() == before
        return outcome["refusal"]["code"]

    async def raw(self, script, *arguments):
        [reply] = await self.engine.attempt([ScriptCall(script, self.head, arguments)])
        return reply

    async def restock(self, **quantities):
        lines = [{"sku": s, "location": "default", "delta": q} for s, q in quantities.items()]
        name = secrets.token_hex()
        return await self.run("restock", id=name, operation=name, fingerprint="f", lines=lines)

    def order(self, order_id, quantities, **options):
        lines = [{"sku": sku, "quantity": quantity} for sku, quantity in quantities.items()]
        return {"order_id": order_id, "lines": lines, **ORDER_DEFAULTS, **options}

    async def reserve(self, order_id, quantities, **options):
        return await self.run("reserve", **self.order(order_id, quantities, **options))

    def once(self, name, **request):
        """A request that carries an id."""
        return {"id": name, "operation": name, "fingerprint": repr(request), **request}

    async def policy(self, sku, *clear, **fields):
        return await self.run("set_policy", sku=sku, set=fields, clear=clear)

    async def location(self, code, priority=1, sellable=True, **request):
        fields = {"priority": priority, "sellable": sellable}
        return await self.run("set_location", code=code, set=fields, clear=[], **request)

    async def record(self, name):
        return msgspec.msgpack.decode(await self.engine.redis.hget(self.state, name))

    async def level(self, sku, location="default"):
        level = (await self.record(f"s:{sku}"))["levels"][location]
        return level["on_hand"], level["reserved"]

    async def contents(self):
        redis = self.engine.redis
        return await redis.hgetall(self.state), await redis.xrange(self.journal)

    def entry(self, at=-1):
        """An entry's lists, by name."""
        entry = self.last.entries[at]
        return json.loads(entry.rest) | {
            "levels": rows(entry, "levels"),
            "movements": rows(entry, "movements"),
            "orders": [json.loads(row["record"]) for row in rows(entry, "orders")],
            "events": decode_items(entry.events.decode()) if entry.events else [],
        }

    def commit(self):
        """Makes as if the ledger had taken everything so far."""
        last = self.last.entries[-1]
        self.head = Head(self.head.store_id, "g", last.seq, last.token, False)


@pytest.fixture
async def lua(service):
    store_record = await service.ledger.call(
        "SELECT inventory.store_record(id)::text FROM inventory.stores WHERE name = 'default'"
    )
    lua = Scripts(service.engine, store_record[0])
    await lua.restock(A=10, B=10)
    return lua
