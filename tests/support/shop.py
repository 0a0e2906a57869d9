"""A store with an admin key, and short ways to call it."""

import uuid
from urllib.parse import quote

import httpx
from sqlalchemy import text

from inventory.contract.events import ALERT_TYPES
from inventory.engine import working_set
from inventory.ledger.access import keys, stores
from inventory.ledger.subscribers.events import decode_items
from inventory.service.verify import verify


def lines(quantities):
    return [{"sku": sku, "quantity": quantity} for sku, quantity in quantities.items()]


def refusal(response):
    """The status and code of a problem document."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    return response.status_code, response.json()["code"]


def ok(response, status=None):
    assert response.status_code == status if status else response.is_success, response.text
    return response.json()


def part_of(actual, like):
    """What `actual` has at the places that `like` shows."""
    if isinstance(like, dict):
        return {key: part_of(actual[key], value) for key, value in like.items()}
    if isinstance(like, list):
        return [part_of(*pair) for pair in zip(actual, like, strict=True)]
    return actual


class Shop:
    @classmethod
    async def open(cls, service, app):
        shop = cls()
        shop.service, shop.app, shop.name = service, app, f"test-{uuid.uuid4()}"
        shop.id = await stores.create(service.ledger, shop.name)
        shop.store = service.store(shop.id)
        shop.http = await shop.client("admin")
        return shop

    async def client(self, role):
        key = await keys.create(self.service.ledger, self.id, role)
        return httpx.AsyncClient(
            transport=httpx.ASGITransport(self.app),
            base_url="http://inventory",
            headers={"Authorization": f"Bearer {key}"},
        )

    async def post(self, path, **body):
        return await self.http.post(path, json=body)

    async def restock(self, quantities, **options):
        body = {"id": str(uuid.uuid4()), "lines": lines(quantities), **options}
        return ok(await self.post("/v1/restocks", **body), 201)

    async def reserve(self, order_id, quantities, **options):
        body = {"order_id": order_id, "lines": lines(quantities), **options}
        return await self.post("/v1/reservations", **body)

    async def act(self, order_id, action, **body):
        return await self.post(f"/v1/reservations/{quote(order_id, safe='')}/{action}", **body)

    async def order(self, order_id):
        return ok(await self.http.get(f"/v1/reservations/{quote(order_id, safe='')}"))

    async def stock(self, sku):
        return ok(await self.http.get(f"/v1/stock/{quote(sku, safe='')}"))

    async def counts(self, sku):
        """On hand, reserved and available."""
        stock = await self.stock(sku)
        return stock["on_hand"], stock["reserved"], stock["available"]

    async def movements(self):
        return ok(await self.http.get("/v1/movements?limit=1000"))["items"]

    async def events(self):
        rows = await self.sql(
            "SELECT items FROM inventory.events WHERE store_id = {id} ORDER BY last_id"
        )
        return [event for (items,) in rows for event in decode_items(items)]

    async def alerts(self):
        """The alerts that the ledger holds, as (type, SKU, what was available)."""
        events = await self.events()
        return [(e["type"], e["sku"], e["stock"]) for e in events if e["type"] in ALERT_TYPES]

    async def sql(self, statement):
        return await self.service.ledger.query(text(statement.replace("{id}", str(self.id))))

    async def head(self):
        return await stores.head(self.service.ledger, self.id, 5)

    async def lose_redis(self):
        await working_set.unlink(self.service.engine, await self.head())

    async def differences(self):
        await self.store.batcher.drain()
        report = await verify(self.service.engine, self.service.ledger, self.id)
        assert not report.unreachable, report.uncompared
        return report.differences

    async def amend(self, order_id, quantities, **options):
        path = f"/v1/reservations/{quote(order_id, safe='')}/lines"
        return await self.http.put(path, json={"lines": lines(quantities), **options})

    async def policy(self, sku, **fields):
        return await self.http.patch(f"/v1/stock/{quote(sku, safe='')}", json=fields)

    async def kit(self, sku, parts):
        return ok(await self.policy(sku, components=lines(parts)))

    async def location(self, code, priority, **fields):
        path = f"/v1/locations/{quote(code, safe='')}"
        return ok(await self.http.put(path, json={"priority": priority, **fields}), 200)

    async def restock_at(self, location, quantities):
        located = [{**line, "location": location} for line in lines(quantities)]
        return await self.restock({}, lines=located)

    async def adjust(self, sku, delta, **line):
        body = {"id": str(uuid.uuid4()), "lines": [{"sku": sku, "delta": delta, **line}]}
        return await self.post("/v1/adjustments", **body)

    async def count(self, sku, on_hand, as_of=None, **line):
        counted = [{"sku": sku, "on_hand": on_hand, **line}]
        return await self.post("/v1/counts", id=str(uuid.uuid4()), lines=counted, as_of=as_of)

    async def transfer(self, source, to, quantities):
        body = {"id": str(uuid.uuid4()), "from": source, "to": to, "lines": lines(quantities)}
        return await self.post("/v1/transfers", **body)

    async def offer(self, sku, **options):
        return ok(await self.post("/v1/availability", skus=[sku], **options))["items"][0][
            "available"
        ]

    async def held(self, order_id):
        """Each line's units by location. Backordered units are under None."""
        return {
            line["sku"]: {each["location"]: each["quantity"] for each in line["allocations"]}
            | ({None: line["backordered"]} if line["backordered"] else {})
            for line in (await self.order(order_id))["lines"]
        }
