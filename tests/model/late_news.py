"""The promise that late news is harmless: one day's messages, delivered in many orders.

The check is plain arithmetic on the messages, and does not rest on the model.
"""

import asyncio
from collections import Counter
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import uuid4

from tests.support.shop import lines, ok

PLACES = "default", "north"
OPENING = 12
ORDERED = 4
KINDS = "count", "count", "restock", "adjust", "transfer", "ship", "ship cancelled", "return"
MINUTES = 8
"""Few, so that messages often share a time."""


class Message(NamedTuple):
    kind: str
    minute: int
    at: str
    units: int

    @property
    def other(self):
        return PLACES[self.at == PLACES[0]]

    def moves(self, place):
        if self.kind == "transfer":
            return -self.units if place == self.at else self.units
        if self.kind == "count" or place != self.at:
            return 0
        return -self.units if self.kind.startswith("ship") else self.units


def make_up_a_day(random):
    day = {}
    for number in range(12):
        kind, minute, at = random.choice(KINDS), random.randint(1, MINUTES), random.choice(PLACES)
        units = {
            "count": random.choice([0, 0, 1, 2, 9]),
            "adjust": random.choice([-4, -2, -1, 2]),
            "restock": random.randint(1, 5),
        }.get(kind, random.randint(1, 2))
        # Two counts of a level at one time contradict each other, and the later to arrive wins.
        day[(minute, at) if kind == "count" else number] = Message(kind, minute, at, units)
    return list(day.values())


def arithmetic(messages, place):
    """The last count, and all that has moved from its time on. It may be below zero."""
    counts = [(m.minute, m.units) for m in messages if m.kind == "count" and m.at == place]
    since, counted = max(counts, default=(0, OPENING))
    return counted + sum(m.moves(place) for m in messages if m.minute >= since)


class Delivery:
    """One order of arrival, on a SKU of its own."""

    def __init__(self, shop, dawn, reached):
        self.shop, self.dawn, self.reached = shop, dawn, reached
        self.sku, self.accepted = str(uuid4()), []

    def _time(self, minute):
        return (self.dawn + timedelta(minutes=minute)).isoformat()

    async def open(self):
        """Leaves OPENING at each place, and an order there to ship, to report and to take back."""
        shop, dawn = self.shop, self._time(0)
        located = [
            {"sku": self.sku, "location": at, "quantity": OPENING + ORDERED} for at in PLACES
        ]
        await shop.restock({}, lines=located, happened_at=dawn)
        for at in PLACES:
            ids = [f"{self.sku} {kind} {at}" for kind in ("ship", "ship cancelled", "return")]
            for order_id in ids:
                ok(await shop.reserve(order_id, {self.sku: ORDERED}, confirm=True, locations=[at]))
            ok(await shop.act(ids[1], "release", if_state="confirmed"))
            ok(await shop.act(ids[2], "fulfilments", id="early", shipped_at=dawn))

    async def _send(self, message):
        kind, minute, at, units = message
        shop, when = self.shop, self._time(minute)
        level, order_id = {"sku": self.sku, "location": at}, f"{self.sku} {kind} {at}"
        goods = lines({self.sku: units})
        path, body = {
            "count": ("/v1/counts", {"lines": [level | {"on_hand": units}]}),
            "restock": ("/v1/restocks", {"lines": [level | {"quantity": units}]}),
            "adjust": ("/v1/adjustments", {"lines": [level | {"delta": units}]}),
            "transfer": ("/v1/transfers", {"lines": goods, "from": at, "to": message.other}),
            "return": (f"/v1/reservations/{order_id}/returns", {"lines": goods}),
        }.get(kind, (f"/v1/reservations/{order_id}/fulfilments", {"lines": goods}))
        field = "as_of" if kind == "count" else "shipped_at" if "ship" in kind else "happened_at"
        answer = await shop.post(path, id=str(uuid4()), **body, **{field: when})
        if answer.is_success:
            self.accepted.append(message)
        else:
            assert answer.json()["code"].startswith(("insufficient_", "exceeds_")), answer.text
        return answer.is_success

    async def deliver(self, messages, at_once, lose_redis):
        """Whatever is refused is sent again after the rest, for as long as that helps."""
        refused = []
        for start in range(0, len(messages), at_once):
            group = messages[start : start + at_once]
            before = {place: arithmetic(self.accepted, place) for place in PLACES}
            if lose_redis:
                await self.shop.lose_redis()
            taken = await asyncio.gather(*map(self._send, group))
            refused += [message for message, done in zip(group, taken, strict=True) if not done]
            await self._check()
            if taken == [True]:
                self._note(*group, before)
        if 0 < len(refused) < len(messages):
            await self.deliver(refused, at_once, lose_redis)

    async def on_hand(self):
        levels = (await self.shop.stock(self.sku))["locations"]
        return {level["location"]: level["on_hand"] for level in levels}

    async def _check(self):
        shown = await self.on_hand()
        right = {place: max(0, arithmetic(self.accepted, place)) for place in PLACES}
        assert shown == right, f"late news left {shown}, not {right}, after {self.accepted}"

    def _note(self, message, before):
        for place, was in before.items():
            now = arithmetic(self.accepted, place)
            if message.moves(place) and now == was:
                self.reached["counted already", message.kind] += 1
            elif message.moves(place) and was < 0:
                self.reached["made up", message.kind] += 1
            elif now < 0 <= was:
                self.reached["below zero", message.kind] += 1


async def check_a_day(shop, clock, random, day):
    """Gives how often each hard case was met."""
    await shop.location(PLACES[1], 1)
    dawn = datetime.fromisoformat(await clock.now(-3600))
    in_time = sorted(day, key=lambda m: (m.minute, m.kind != "count"))
    # Goods out, then counts, then goods in: the order that takes counts furthest below zero.
    worst = sorted(day, key=lambda m: m.moves(m.at))
    arrivals = [
        (in_time, 1, False),
        (in_time[::-1], 1, False),
        (worst, 1, random.random() < 0.5),
        (random.sample(day, len(day)), 1, random.random() < 0.5),
        (random.sample(day, len(day)), len(day), False),
    ]
    reached, ends = Counter(), {}
    for arrival in arrivals:
        delivery = Delivery(shop, dawn, reached)
        await delivery.open()
        await delivery.deliver(*arrival)
        accepted, end = tuple(sorted(delivery.accepted)), await delivery.on_hand()
        reached["orders compared", "all accepted" if len(accepted) == len(day) else "some"] += (
            accepted in ends
        )
        assert ends.setdefault(accepted, end) == end, f"late news ended two ways: {accepted}"
    return reached
