"""All that one worker process holds: its connections, its stores and the keys it has seen."""

import asyncio
from collections.abc import Collection

from inventory.contract.fields import DEFAULT_STORE
from inventory.engine.connection import Engine
from inventory.events.courier import Courier
from inventory.events.followers import Followers
from inventory.ledger.access import stores
from inventory.ledger.database.connection import Ledger
from inventory.service.keyring import Keyring
from inventory.service.readiness import Readiness
from inventory.service.store import Store
from inventory.settings import Networks
from inventory.writes.seen_skus import SeenSkus
from inventory.writes.slots import BatchSlots
from inventory.writes.write_path import StoreLink


class Service:
    def __init__(self, engine: Engine, ledger: Ledger, webhook_networks: Networks = ()) -> None:
        self.engine = engine
        self.ledger = ledger
        self.keyring = Keyring(ledger, self.store)
        self.stores: dict[int, Store] = {}
        self.alerts_committed = asyncio.Event()
        self.followers = Followers(ledger)
        self.courier = Courier(webhook_networks)
        self.webhooks_due = asyncio.Event()
        self.busy_webhook_stores: Collection[int] = ()
        """Stores with a webhook for more than alerts. Others' ordinary commits wake nothing."""
        self.stopping = asyncio.Event()
        self.check_ready = Readiness(engine, ledger).check
        self._seen_skus, self._slots = SeenSkus(), BatchSlots()
        self._default_store_id: int | None = None

    def store(self, store_id: int) -> Store:
        if store_id not in self.stores:
            link = StoreLink(
                store_id, self.engine, self.ledger, self._seen_skus, self._slots, self._on_events
            )
            self.stores[store_id] = Store(link)
        return self.stores[store_id]

    async def default_store_id(self) -> int:
        if self._default_store_id is None:
            self._default_store_id = await stores.find(self.ledger, DEFAULT_STORE)
            assert self._default_store_id is not None
        return self._default_store_id

    def _on_events(self, store_id: int, has_alerts: bool) -> None:
        if has_alerts:
            self.alerts_committed.set()
        if has_alerts or store_id in self.busy_webhook_stores:
            self.webhooks_due.set()
        self.followers.committed(store_id, has_alerts)

    async def close(self) -> None:
        await asyncio.gather(*(store.batcher.drain() for store in self.stores.values()))
        await self.followers.close()
        await self.courier.close()
        await self.engine.close()
        await self.ledger.close()
