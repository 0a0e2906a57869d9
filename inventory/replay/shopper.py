"""One order's way through checkout."""

import asyncio
import random
import secrets
import time
from collections import Counter

from inventory.replay.session import Answer, Session, as_lines, segment
from inventory.replay.tally import Tally
from inventory.replay.workload import Order

_FATES = {"shipped": 45, "paid": 20, "abandoned": 15, "expired": 12, "paid late": 8}
_SHARE_SENT_TWICE = 0.15
_SHORT_TTL_SECONDS = 1
_EXPIRY_PATIENCE_SECONDS = 30


class Unexpected(Exception):
    """An answer that the contract rules out."""


class Shopper:
    def __init__(self, order: Order, seed: int, session: Session, tally: Tally) -> None:
        chance = random.Random(f"{seed} {order.order_id}")
        [self._fate] = chance.choices(list(_FATES), list(_FATES.values()))
        self._copies = 2 if chance.random() < _SHARE_SENT_TWICE else 1
        self._order, self._session, self._tally = order, session, tally
        self._units = order.quantities()
        self._path = f"/v1/reservations/{segment(order.order_id)}"
        self.reserve_seconds = 0.0
        self.lingers = False
        """The hold was left to expire, so `linger` has the rest to do."""

    async def check_out(self) -> None:
        lapses = self._fate in ("expired", "paid late")
        written_off = self._tally.write_offs_so_far(self._units)
        if not await self._reserve(lapses):
            self._tally.outcomes["sold out"] += 1
        elif lapses:
            self.lingers = True
        else:
            self._tally.take(self._units, written_off)
            outcome = await (self._abandon() if self._fate == "abandoned" else self._pay())
            self._tally.outcomes[outcome] += 1

    async def linger(self) -> None:
        await asyncio.sleep(_SHORT_TTL_SECONDS)
        give_up = time.monotonic() + _EXPIRY_PATIENCE_SECONDS
        while (state := (await self._session.send("GET", self._path)).body.get("state")) == "held":
            if time.monotonic() > give_up:
                break
            await asyncio.sleep(0.1)
        if state != "expired":
            raise Unexpected(f"{self._path} is {state}, and should have expired")
        written_off = self._tally.write_offs_so_far(self._units)
        if self._fate == "expired":
            self._tally.outcomes["expired"] += 1
        elif (await self._post("/confirm", {}, "insufficient_stock")).code == "ok":
            self._tally.take(self._units, written_off)
            self._tally.outcomes["paid late"] += 1
            await self._cancel(shipped=False)
        else:
            self._tally.outcomes["paid too late"] += 1

    async def _reserve(self, lapses: bool) -> bool:
        body = {
            "order_id": self._order.order_id,
            "lines": as_lines(self._order.lines),
            "ttl_seconds": _SHORT_TTL_SECONDS if lapses else 3600,
        }
        # A slow retry may find that its own short hold has expired already.
        refusals = ["insufficient_stock", *(["reservation_expired"] if lapses else [])]
        started = time.perf_counter()
        answers = await self._send("POST", "/v1/reservations", body, *refusals)
        self.reserve_seconds = time.perf_counter() - started
        return any(answer.code != "insufficient_stock" for answer in answers)

    async def _abandon(self) -> str:
        self._tally.give_back(self._units)
        await self._post("/release", {})
        return "abandoned"

    async def _pay(self) -> str:
        await self._post("/confirm", {})
        shipped = self._fate == "shipped" and await self._ship()
        await self._cancel(shipped)
        return "shipped" if shipped else "paid"

    async def _ship(self) -> bool:
        token = secrets.token_hex(16)
        await self._post("/lock", {"token": token, "ttl_seconds": 300})
        parcel = {"id": "parcel-1", "lock_token": token}
        # A write-off may have taken units that the order holds.
        shipped = (await self._post("/fulfilments", parcel, "insufficient_on_hand")).code == "ok"
        if shipped:
            self._tally.ship(self._units)
        await self._post("/lock/release", {"token": token})
        return shipped

    async def _cancel(self, shipped: bool) -> None:
        cancelled: Counter[str] = self._order.cancelled
        if not cancelled:
            return
        self._tally.corrections["returns" if shipped else "cancellations"] += 1
        (self._tally.add if shipped else self._tally.give_back)(cancelled)
        if shipped:
            await self._post("/returns", {"id": "return-1", "lines": as_lines(cancelled.items())})
        elif kept := self._units - cancelled:
            body = {"lines": as_lines(kept.items()), "if_state": "confirmed"}
            await self._send("PUT", f"{self._path}/lines", body)
        else:
            await self._post("/release", {"if_state": "confirmed"})

    async def _post(self, action: str, body: object, *refusals: str) -> Answer:
        """The best of the copies' answers."""
        return min(
            await self._send("POST", self._path + action, body, *refusals), key=lambda a: a.status
        )

    async def _send(self, method: str, path: str, body: object, *refusals: str) -> list[Answer]:
        copies = [self._session.send(method, path, body) for _ in range(self._copies)]
        answers = await asyncio.gather(*copies) if len(copies) > 1 else [await copies[0]]
        for answer in answers:
            if answer.code not in ("ok", *refusals):
                raise Unexpected(f"{path} for {self._order.order_id} gave {answer.body}")
        if sum(answer.status == 201 for answer in answers) > 1:
            raise Unexpected(f"{path} for {self._order.order_id} took effect twice")
        return answers
