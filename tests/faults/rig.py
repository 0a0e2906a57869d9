"""Two API processes on servers of their own, and one store's trial on them."""

import asyncio
import os
import time
import uuid
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from random import Random

import asyncpg

from inventory.ledger.access import keys, stores
from inventory.ledger.database.connection import Ledger
from tests.faults.checker import violations
from tests.faults.evidence import Evidence
from tests.faults.proxy import Proxy
from tests.faults.servers import PostgresServer, data_server
from tests.faults.traffic import Traffic
from tests.support.process import ADMIN_KEY, Deployment, scratch, until

SEED = int(os.environ.get("CHAOS_SEED") or 1)
ROUNDS = int(os.environ.get("CHAOS_ROUNDS") or 1)
"""How often each fault strikes in one trial."""


class Api:
    """One `inventory serve`, which can be tampered with."""

    def __init__(self, folder, redis_url, database_url):
        folder.mkdir()
        self.deployment = Deployment(
            folder, redis_url=redis_url, database_url=database_url, admin_key=ADMIN_KEY
        )
        self.deployment.module = "tests.faults.tamper"
        self.deployment.environment["PYTHONPATH"] = str(Path(__file__).parents[2])
        self.server = None

    async def start(self):
        self.server = self.deployment.launch(port=self.server and self.server.port)
        self.url = self.server.url
        await until(self.server.has_started)

    async def stop(self):
        await asyncio.to_thread(self.deployment.stop)

    async def tamper(self, *words):
        answer = await asyncio.to_thread(self.server.http.post, "/".join(["/tamper", *words]))
        assert answer.status_code == 204, self.server.err.read_text()[-2000:]


class Rig:
    @classmethod
    @asynccontextmanager
    async def open(cls, topology=None, pooler=None):
        """With no topology, each process reaches one Redis through a proxy of its own."""
        async with AsyncExitStack() as stack:
            rig = cls()
            rig.folder = folder = stack.enter_context(scratch())
            rig.postgres = stack.enter_context(PostgresServer(folder))
            rig.sql = rig.postgres.sql
            rig.to_postgres = await _proxies(stack, rig.postgres.layout.postgres_socket)
            databases = [
                f"postgres://postgres@127.0.0.1:{p.port}/postgres" for p in rig.to_postgres
            ]
            if pooler:
                databases = [stack.enter_context(pooler(rig.to_postgres[0].port))] * 2
            if topology:
                rig.redis = topology(folder, stack)
                redises = [rig.redis.url] * 2
            else:
                rig.redis = stack.enter_context(data_server(folder))
                rig.to_redis = await _proxies(stack, rig.redis.port)
                redises = [f"redis://127.0.0.1:{proxy.port}" for proxy in rig.to_redis]
            rig.apis = [Api(folder / f"api-{n}", redises[n], databases[n]) for n in range(2)]
            for api in rig.apis:
                stack.push_async_callback(api.stop)
            await asyncio.gather(*(api.start() for api in rig.apis))
            yield rig

    @asynccontextmanager
    async def connection(self):
        connection = await asyncpg.connect(self.postgres.url)
        try:
            yield connection
        finally:
            await connection.close()

    async def tamper(self, *words):
        await asyncio.gather(*(api.tamper(*words) for api in self.apis))

    async def new_store(self):
        """Its id and an admin key."""
        ledger = Ledger(self.postgres.url)
        try:
            store_id = await stores.create(ledger, str(uuid.uuid4()))
            return store_id, await keys.create(ledger, store_id, "admin")
        finally:
            await ledger.close()

    @asynccontextmanager
    async def trial(self, store=None):
        trial = Trial(self, *(store or await self.new_store()))
        try:
            await trial.start()
            await trial.progress()
            yield trial
        finally:
            await trial.close()

    @asynccontextmanager
    async def checked_trial(self, store=None):
        """Ends by showing that both processes sell again, and that every promise held."""
        async with self.trial(store) as trial:
            yield trial
            await trial.progress()
            found = violations(await trial.evidence())
            assert not found, f"CHAOS_SEED={SEED}: {found}"


async def _proxies(stack, target):
    return [await stack.enter_async_context(Proxy(target)) for _ in range(2)]


class Trial(Traffic):
    def __init__(self, rig, store_id, key):
        super().__init__([api.url for api in rig.apis], key, SEED)
        self.rig, self.store_id, self.random = rig, store_id, Random(SEED)
        self._undone, self._clock_steps = [], []

    async def rounds(self):
        """Lets the shop trade between one strike and the next."""
        for number in range(ROUNDS):
            yield number
            await self.progress()

    async def generation(self):
        query = "SELECT generation FROM inventory.stores WHERE id = $1"
        return await self.rig.sql(query, self.store_id)

    @asynccontextmanager
    async def ending_the_generation(self):
        """Shows that the block's fault was a real one."""
        before = await self.generation()
        yield

        async def ended():
            return await self.generation() != before

        await until(ended)

    def doubt_since(self, moment):
        """After a restore, nothing that was answered since the backup began is promised."""
        self._undone.append((moment, time.time()))

    def clock_stepped_since(self, moment):
        self._clock_steps.append((moment, time.time()))

    async def evidence(self, settle_seconds=30):
        await self.stop()
        self._withdraw_undone()
        await self.retry_late()
        give_up = time.monotonic() + settle_seconds
        while await self._has_work_left() and time.monotonic() < give_up:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        told = self.history, await self.served_stock(), await self.served_settings()
        async with self.rig.connection() as connection:
            return await Evidence.gather(connection, self.store_id, *told, self._clock_steps)

    def _withdraw_undone(self):
        for operation in self.history:
            for attempt in operation.attempts:
                if any(attempt.ended > start and attempt.sent < end for start, end in self._undone):
                    attempt.status = None

    async def _has_work_left(self):
        return await self.rig.sql(
            "SELECT EXISTS (SELECT FROM inventory.reservations WHERE store_id = $1 "
            "AND state = 'held' AND expires_at < now() + interval '2 seconds') "
            "OR EXISTS (SELECT FROM inventory.skus WHERE store_id = $1 AND record ? 'cover')",
            self.store_id,
        )
