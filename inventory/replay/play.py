"""Stocks a store, plays every order in it at once, and compares the counts."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from inventory.contract import limits
from inventory.replay.orders import Order, Workload
from inventory.replay.session import ReplayError, Session, segment
from inventory.replay.shopper import Shopper, Unexpected
from inventory.replay.tally import Tally

T = TypeVar("T")


@dataclass
class Report:
    tally: Tally
    seconds: float
    """From the first checkout to the last, without the wait for holds to expire."""
    requests: int
    retries: int
    reserve_seconds: list[float]


async def play(
    workload: Workload, session: Session, seed: int, concurrency: int, advance: Callable[[], None]
) -> Report:
    tally, latencies = Tally(workload.opening_stock), []
    lingering: list[asyncio.Task[None]] = []

    async def noting_faults(step: Awaitable[None]) -> None:
        try:
            await step
        except Unexpected as fault:
            tally.faults.append(str(fault))

    async def check_out(order: Order) -> None:
        shopper = Shopper(order, seed, session, tally)
        await noting_faults(shopper.check_out())
        latencies.append(shopper.reserve_seconds)
        if shopper.lingers:
            lingering.append(asyncio.create_task(noting_faults(shopper.linger())))
        advance()

    async def compare(sku: str) -> None:
        tally.compare(sku, (await session.send("GET", f"/v1/stock/{segment(sku)}")).body)

    await _stock(session, workload.opening_stock)
    started, earlier = time.perf_counter(), session.requests
    await _each(workload.orders, check_out, concurrency)
    seconds, requests = time.perf_counter() - started, session.requests - earlier
    await asyncio.gather(*lingering)
    await _each(workload.opening_stock, compare, concurrency)
    return Report(tally, seconds, requests, session.retries, sorted(latencies))


async def _stock(session: Session, opening_stock: dict[str, int]) -> None:
    lines = [{"sku": sku, "quantity": quantity} for sku, quantity in opening_stock.items()]
    for at in range(0, len(lines), limits.LINES):
        body = {"id": f"opening-{at}", "lines": lines[at : at + limits.LINES]}
        answer = await session.send("POST", "/v1/restocks", body)
        if answer.code == "unauthorized":
            raise ReplayError("The service uses another database. Run this with its settings.")
        if answer.code != "ok":
            raise ReplayError(f"The opening stock was refused: {answer.body.get('detail')}")


async def _each(items: Iterable[T], act: Callable[[T], Awaitable[None]], at_once: int) -> None:
    queue = iter(items)

    async def work() -> None:
        for item in queue:
            await act(item)

    await asyncio.gather(*(work() for _ in range(at_once)))
