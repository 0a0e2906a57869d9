"""All that one worker process holds: its connections, its stores and the keys it has seen."""

import asyncio

from inventory.contract import limits
from inventory.contract.refusals import Unavailable
from inventory.core.keyring import Keyring
from inventory.core.store import Store
from inventory.core.write_path import Channel
from inventory.engine.connection import Engine
from inventory.ledger import stores
from inventory.ledger.connection import Ledger


class Service:
    def __init__(self, engine: Engine, ledger: Ledger) -> None:
        self.engine = engine
        self.ledger = ledger
        self.keyring = Keyring(ledger, self.store)
        self.stores: dict[int, Store] = {}
        self.alerts_committed = asyncio.Event()

    def store(self, store_id: int) -> Store:
        if store_id not in self.stores:
            channel = Channel(store_id, self.engine, self.ledger, self._on_events)
            self.stores[store_id] = Store(channel)
        return self.stores[store_id]

    def _on_events(self, store_id: int, has_alerts: bool) -> None:
        if has_alerts:
            self.alerts_committed.set()

    async def check_ready(self) -> None:
        await stores.ping(self.ledger)
        try:
            await asyncio.wait_for(self.engine.ping(), limits.PROBE_SECONDS)
        except TimeoutError as error:
            raise Unavailable("Redis is unavailable", error) from error

    async def close(self) -> None:
        await asyncio.gather(*(store.batcher.drain() for store in self.stores.values()))
        await self.engine.close()
        await self.ledger.close()
