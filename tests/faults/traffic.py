"""Concurrent clients that retry until they get a definite answer, and write down every attempt."""

import asyncio
import itertools
import time
from contextlib import suppress
from random import Random

import aiohttp

from tests.faults import flows
from tests.faults.history import Attempt, Operation
from tests.faults.kinds import KINDS
from tests.support.process import until
from tests.support.shop import lines

PATIENCE_SECONDS = 20
_GIVE_UP_SECONDS = 90


class Traffic:
    """The seed fixes each client's choices. The interleaving is the machine's."""

    def __init__(self, urls, key, seed):
        self.history = []
        self.patience = dict.fromkeys(urls, PATIENCE_SECONDS)
        self._urls, self._seed = urls, seed
        self._http = aiohttp.ClientSession(headers={"Authorization": f"Bearer {key}"})
        self._routing, self._ids = Random(seed), itertools.count()
        self._sales = {url: [] for url in urls}
        self._clients, self._stopped = [], asyncio.Event()

    @property
    def stopping(self):
        return self._stopped.is_set()

    async def start(self):
        await flows.set_up(self)
        self._clients = [
            asyncio.create_task(self._repeat(flow, pause, Random(f"{self._seed}/{number}")))
            for number, (flow, pause) in enumerate(flows.CLIENTS)
        ]

    async def stop(self):
        self._stopped.set()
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
        done = [each for each in self.history if each.acknowledged and KINDS[each.kind].once]
        chosen = self._routing.sample(done, min(len(done), 60))
        await asyncio.gather(*map(self._until_definite, chosen))

    async def served_stock(self):
        """Each SKU's counts, as each process reports them."""
        places = itertools.product(self._urls, flows.SKUS)
        return [await self._get(f"{url}/v1/stock/{sku}") for url, sku in places]

    async def served_settings(self):
        """What the API now says of each thing that a client has set, by kind and subject."""
        served = {}
        for kind, subject in {(each.kind, each.subject) for each in self.history}:
            if path := KINDS[kind].sets:
                found = await self._get(self._urls[0] + path.format(subject))
                listed = (item for item in found.get("items", ()) if item["code"] == subject)
                served[kind, subject] = next(listed, found)
        return served

    def name(self, prefix):
        return f"{prefix}-{next(self._ids)}"

    async def restock(self, quantities, location="default", **options):
        name = self.name("restock")
        located = [line | {"location": location} for line in lines(quantities)]
        await self.ask("restock", None, id=name, reason=name, lines=located, **options)

    async def reserve(self, quantities, **options):
        order = self.name("order")
        return await self.ask("reserve", order, order_id=order, lines=lines(quantities), **options)

    async def reserve_batch(self, carts, **options):
        """Each order is written down on its own too, and is sent alone if it is left in doubt."""
        bodies = [{"order_id": self.name("order"), "lines": lines(c), **options} for c in carts]
        orders = [Operation("reserve", body["order_id"], body) for body in bodies]
        self.history += orders
        for sent in (await self.ask("reserve_batch", None, reservations=bodies)).attempts:
            unknown = [{"status": sent.status, "body": sent.answer}] * len(orders)
            for order, result in zip(orders, sent.answer.get("results", unknown), strict=True):
                status, answer = result["status"], result["body"]
                order.attempts.append(Attempt(sent.sent, sent.ended, status, answer))
        await asyncio.gather(*(self._until_definite(order) for order in orders if order.in_doubt))
        return orders

    async def ask(self, kind, subject, /, **body):
        operation = Operation(kind, subject, body)
        self.history.append(operation)
        # An impatient client sends its retry while the first attempt is still on its way.
        copies = 2 if self._routing.random() < 0.15 else 1
        await asyncio.gather(*(self._until_definite(operation) for _ in range(copies)))
        return operation

    async def _repeat(self, flow, pause, random):
        while not self.stopping:
            await flow(self, random)
            with suppress(TimeoutError):
                async with asyncio.timeout(random.uniform(0, pause)):
                    await self._stopped.wait()

    async def _get(self, url):
        """Each pooled connection that went silent may still cost a read its deadline."""

        async def answer():
            async with self._http.get(url) as response:
                assert response.status in (200, 503), await response.text()
                return response.status == 200 and await response.json()

        return await until(answer)

    async def _until_definite(self, operation):
        give_up = time.monotonic() + _GIVE_UP_SECONDS
        while (await self._attempt(operation, self._routing.choice(self._urls))).in_doubt:
            assert time.monotonic() < give_up, f"never answered: {operation}"
            await asyncio.sleep(0.05)

    async def _attempt(self, operation, url):
        sent, status, answer = time.time(), None, {}
        method, path = KINDS[operation.kind].route.format(operation.subject).split()
        try:
            async with asyncio.timeout(self.patience[url]):
                async with self._http.request(method, url + path, **_content(operation)) as reply:
                    status, answer = reply.status, await reply.json(content_type=None)
        except aiohttp.ClientError:
            pass
        except TimeoutError:
            assert time.time() - sent < PATIENCE_SECONDS, f"a request hung: {operation}"
        attempt = Attempt(sent, time.time(), status, answer)
        operation.attempts.append(attempt)
        if operation.kind == "reserve" and status == 201:
            self._sales[url].append(sent)
        return attempt


def _content(operation):
    body = operation.body
    if operation.kind != "import":
        return {"json": body}
    rows = "".join("{sku},{on_hand}\n".format_map(line) for line in body["lines"])
    headers = {"Content-Type": "text/csv"}
    return {"params": {"id": body["id"]}, "data": f"sku,on_hand\n{rows}", "headers": headers}
