"""Makes each call of the service and of the model, and holds the two together.

It sees the service through HTTP alone, so it stays true however the rules are written.
"""

from collections import Counter
from datetime import datetime, timedelta

from tests.model import figures, orders
from tests.model.books import NEVER
from tests.model.calls import CUSTOMERS, LEAP, LOCATIONS, ROUTES, SKUS, Caller
from tests.model.shop import TICK, Model
from tests.model.true_figure import Subscriber
from tests.support.shop import ok

TIMES = "as_of", "shipped_at", "happened_at"
MILLISECOND = timedelta(milliseconds=1)


class Comparison:
    def __init__(self, shop, clock, reached):
        self.shop, self.clock, self.reached = shop, clock, reached
        self.model, self.history, self.subscriber = Model(), [], Subscriber(shop)
        self.moments = {}
        """Times that calls may name: the model's, and the ledger's for each."""
        self.is_unsettled = False
        """A dead worker's call may have left backorders to cover, which the next call overtakes."""

    async def open(self, random):
        await self._note_moment()
        [self.started] = map(datetime.fromisoformat, self.moments.values())
        for call in self.caller(random).opening():
            await self.call(call)

    def caller(self, random):
        return Caller(random, self.model.books, self.history, list(self.moments))

    async def _note_moment(self):
        self.model.books.now += TICK
        self.moments[self.model.books.now] = await self.clock.now()

    async def send(self, call):
        self.history.append(call)
        if isinstance(call.body, list):
            return await self.shop.post("/v1/batch/reservations", reservations=call.body)
        method, path = ROUTES[call.rule].format(call.target).split()
        times = {k: self.moments[v] for k, v in call.body.items() if k in TIMES}
        return await self.shop.http.request(method, path, json=call.body | times)

    def predict(self, call):
        bodies = call.body if isinstance(call.body, list) else [call.body]
        return [self.model.answer(call.rule, call.target, body) for body in bodies]

    async def call(self, call):
        response = await self.send(call)
        self.judge(call, response)
        return response

    def judge(self, call, response):
        if isinstance(call.body, list):
            answers = [(each["status"], each["body"]) for each in ok(response)["results"]]
        else:
            answers = [(response.status_code, response.json())]
        for (status, body), expected in zip(answers, self.predict(call), strict=True):
            said = f"{call} gave {status} {body}, not {expected}"
            assert body["code"] in expected.refusals if status >= 400 else expected.status, said
            assert expected.status in (None, status), said
            self._same(body, expected.fields)
            self.reached[call.rule.__name__, body["code"] if status >= 400 else status] += 1
            if "items" in body and not self.is_unsettled:
                self._cover()  # Stock is answered as it stands once backorders are covered.
                for item in body["items"]:
                    self._same(item, self.model.stock(item["sku"]))
        if call.rule is orders.reserve and isinstance(call.body, dict):
            left = response.headers.get("x-ratelimit-remaining")
            assert (left and int(left)) == self.model.attempts_left(call.body)

    def _cover(self):
        for line in self.model.cover():
            self.reached["cover", "kit" if line.components else "loose"] += 1

    def _same(self, shown, expected):
        shown, expected = {field: shown[field] for field in expected}, dict(expected)
        if shown.get("expires_at") and expected["expires_at"]:
            seconds = (datetime.fromisoformat(shown["expires_at"]) - self.started).total_seconds()
            shown["expires_at"] = seconds // (LEAP / 2)
            expected["expires_at"] //= LEAP / 2
        if "locations" in shown:
            shown["locations"] = dict(map(self._level, shown["locations"]))
            for level in expected["locations"].values():
                level["counted_at"] = self._last_moment(level["counted_at"])
        assert shown == expected, f"after {self.history[-1]}: {shown}, not {expected}"

    def _level(self, shown):
        counts = {name: shown[name] for name in ("on_hand", "reserved", "available")}
        counted_at = shown["counted_at"] and datetime.fromisoformat(shown["counted_at"])
        passed = [
            moment
            for moment, text in self.moments.items()
            if counted_at and datetime.fromisoformat(text) < counted_at + MILLISECOND
        ]
        return shown["location"], {**counts, "counted_at": max(passed, default=NEVER)}

    def _last_moment(self, time):
        """The two clocks can be compared only by the moments that both have noted."""
        return max((moment for moment in self.moments if moment <= time), default=NEVER)

    async def leap(self):
        await self.clock.advance(LEAP)
        self.model.books.now += LEAP

    async def sweep(self):
        await self.clock.sweep()
        self.model.sweep()

    async def _list(self, path, **query):
        return ok(await self.shop.http.get(path, params={"limit": 1000, **query}))

    async def check(self, random):
        listed = {o["order_id"]: o for o in (await self._list("/v1/reservations"))["items"]}
        assert list(listed) == list(self.model.books.orders)
        self._cover()
        for order_id, shown in listed.items():
            self._same(shown, self.model.order(order_id))
        if random.random() < 0.3:
            await self._note_moment()
        # Lists come from the ledger, and single reads from Redis when it has the SKU.
        stock = (await self._list("/v1/stock"))["items"]
        assert [shown["sku"] for shown in stock] == sorted(self.model.books.policies)
        for shown in stock:
            self._same(shown, self.model.stock(shown["sku"]))
        reads = self.check_offers, self.check_reading, self._check_filter, self._check_stock_filter
        await random.choice(reads)(random)
        await self._check_events()
        self.subscriber.check(stock)

    async def check_reading(self, random):
        sku = random.choice(list(self.model.books.policies))
        self._same(await self.shop.stock(sku), self.model.stock(sku))

    async def check_offers(self, random):
        named = random.sample(LOCATIONS, random.randint(0, 2)) or None
        known = self.model.books.policies
        assert ok(await self.shop.post("/v1/availability", skus=SKUS, locations=named)) == {
            "items": [
                {"sku": sku, "available": figures.offer(self.model.books, sku, named)}
                for sku in SKUS
                if sku in known
            ],
            "unknown": [sku for sku in SKUS if sku not in known],
        }

    async def _check_filter(self, random):
        options = {
            "state": ["held", "confirmed", "expired", "fulfilled", "released"],
            "sku": SKUS,
            "customer_id": CUSTOMERS,
            "location": LOCATIONS,
        }
        names = random.sample(list(options), random.randint(1, 2))
        query = {name: random.choice(options[name]) for name in names}
        found = (await self._list("/v1/reservations", **query))["items"]
        assert [order["order_id"] for order in found] == self.model.found(**query), query

    async def _check_stock_filter(self, random):
        names = random.sample(["low", "out", "short", "active"], random.choice([0, 1, 1, 1, 2]))
        query = {name: random.random() < 0.7 for name in names}
        query |= random.choice([{}, {"location": random.choice(LOCATIONS)}])
        found = [each["sku"] for each in (await self._list("/v1/stock", **query))["items"]]
        assert found == figures.listed(self.model.books, **query), (self.history[-1], query)

    async def _check_events(self):
        events, model = await self.subscriber.catch_up(), self.model
        heard, alerts = Counter(), []
        for event in events:
            if "order_id" in event:
                heard[event["type"].removeprefix("reservation."), event["order_id"]] += 1
            elif event["type"] != "stock.changed":
                alert = figures.Alert(
                    event["type"], event["sku"], event.get("location", ""), event["stock"]
                )
                expected = alerts.count(alert) < model.alerts.count(alert)
                alerts.append(alert if expected else alert.open())
                self.reached["alert", alert.type] += 1
        assert heard == Counter(model.books.order_events), self.history[-1]
        if self.is_unsettled:
            alerts, model.alerts = figures.net(alerts), figures.net(model.alerts)
        assert Counter(alerts) == Counter(model.alerts), (self.history[-1], model.alerts, events)
        model.books.order_events, model.alerts, self.is_unsettled = [], [], False
