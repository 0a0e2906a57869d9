"""Concurrent clients that retry until they get a definite answer, and write down every attempt."""

import asyncio
import itertools
import time
from random import Random

import aiohttp

from tests.faults.history import Attempt, Operation
from tests.support.process import until
from tests.support.shop import lines

SKUS = ("A", "B", "C", "D")
PATIENCE_SECONDS = 20
_GIVE_UP_SECONDS = 90
_SHOPPERS, _PACKERS = 6, 2
_PATHS = {
    "restock": "/v1/restocks",
    "reserve": "/v1/reservations",
    "confirm": "/v1/reservations/{}/confirm",
    "release": "/v1/reservations/{}/release",
    "lock": "/v1/reservations/{}/lock",
    "fulfil": "/v1/reservations/{}/fulfilments",
}


class Traffic:
    """The seed fixes each client's choices. The interleaving is the machine's."""

    def __init__(self, urls, key, seed):
        self.history = []
        self.patience = dict.fromkeys(urls, PATIENCE_SECONDS)
        self._urls, self._seed = urls, seed
        self._http = aiohttp.ClientSession(headers={"Authorization": f"Bearer {key}"})
        self._routing, self._ids = Random(seed), itertools.count()
        self._sales = {url: [] for url in urls}
        self._clients, self._stopping = [], False

    async def start(self):
        await self.restock(dict.fromkeys(SKUS, 8))
        flows = [self._shop] * _SHOPPERS + [self._pack] * _PACKERS
        self._clients = [
            asyncio.create_task(self._repeat(flow, Random(f"{self._seed}/{number}")))
            for number, flow in enumerate(flows)
        ]

    async def stop(self):
        self._stopping = True
        await asyncio.gather(*self._clients)

    async def close(self):
        for client in self._clients:
            client.cancel()
        await asyncio.gather(*self._clients, return_exceptions=True)
        await self._http.close()

    async def progress(self, sales=5, through=None):
        """Waits until each process has accepted this many orders that were sent from now on."""
        now = time.time()

        def made():
            for client in self._clients:
                if client.done():
                    client.result()
            counts = (sum(at > now for at in self._sales[url]) for url in through or self._urls)
            return min(counts) >= sales

        await until(made)

    async def outage(self, attempts=4):
        """Waits until this many more attempts have been left in doubt."""

        def doubts():
            return sum(attempt.in_doubt for each in self.history for attempt in each.attempts)

        enough = doubts() + attempts
        await until(lambda: doubts() >= enough)

    async def retry_late(self):
        """Sends acknowledged requests again, long after they were answered."""
        done = [each for each in self.history if each.acknowledged and each.kind != "lock"]
        chosen = self._routing.sample(done, min(len(done), 60))
        await asyncio.gather(*map(self._until_definite, chosen))

    async def served_stock(self):
        """Each SKU's counts, as each process reports them."""
        served = []
        for url, sku in itertools.product(self._urls, SKUS):
            async with self._http.get(f"{url}/v1/stock/{sku}") as response:
                assert response.status == 200, await response.text()
                served.append(await response.json())
        return served

    async def restock(self, quantities):
        name = f"restock-{next(self._ids)}"
        await self.ask("restock", None, id=name, reason=name, lines=lines(quantities))

    async def ask(self, kind, order, /, **body):
        operation = Operation(kind, order, body)
        self.history.append(operation)
        # An impatient client sends its retry while the first attempt is still on its way.
        copies = 2 if self._routing.random() < 0.15 else 1
        await asyncio.gather(*(self._until_definite(operation) for _ in range(copies)))
        return operation

    async def _repeat(self, flow, random):
        while not self._stopping:
            await flow(random)
            await asyncio.sleep(random.uniform(0, 0.02))

    async def _reserve(self, random, **options):
        order = f"order-{next(self._ids)}"
        wanted = {sku: random.randint(1, 3) for sku in random.sample(SKUS, random.randint(1, 3))}
        made = await self.ask("reserve", order, order_id=order, lines=lines(wanted), **options)
        # Stock stays scarce: it arrives only after a refusal, and not after each.
        if not made.acknowledged and random.random() < 0.6:
            await self.restock(wanted)
        return made

    async def _shop(self, random):
        made = await self._reserve(random, ttl_seconds=random.choice((1, 900)))
        if made.acknowledged:
            endings = [], ["confirm"], ["release"], ["release"], ["confirm", "release"]
            await asyncio.gather(*(self.ask(end, made.order_id) for end in random.choice(endings)))

    async def _pack(self, random):
        """One packer stalls with the lock. A second waits for it, and then both try to ship."""
        made = await self._reserve(random, confirm=True)
        if not made.acknowledged:
            return
        order, unit = made.order_id, lines({next(iter(made.quantities)): 1})
        await self.ask("lock", order, token="first", ttl_seconds=1)
        while not self._stopping and random.random() < 0.95:
            if (await self.ask("lock", order, token="second", ttl_seconds=1)).acknowledged:
                break
            await asyncio.sleep(0.1)
        for token in ("first", "second"):
            await self.ask("fulfil", order, id=token, lock_token=token, lines=unit)

    async def _until_definite(self, operation):
        give_up = time.monotonic() + _GIVE_UP_SECONDS
        while (await self._attempt(operation, self._routing.choice(self._urls))).in_doubt:
            assert time.monotonic() < give_up, f"never answered: {operation}"
            await asyncio.sleep(0.05)

    async def _attempt(self, operation, url):
        sent, status, answer = time.time(), None, {}
        path = _PATHS[operation.kind].format(operation.order_id)
        try:
            async with asyncio.timeout(self.patience[url]):
                async with self._http.post(url + path, json=operation.body) as response:
                    status, answer = response.status, await response.json(content_type=None)
        except aiohttp.ClientError:
            pass
        except TimeoutError:
            assert time.time() - sent < PATIENCE_SECONDS, f"a request hung: {operation}"
        attempt = Attempt(sent, time.time(), status, answer)
        operation.attempts.append(attempt)
        if operation.kind == "reserve" and status == 201:
            self._sales[url].append(sent)
        return attempt
