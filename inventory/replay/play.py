"""Stocks a store, plays every order in it at once, and compares the counts."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from inventory.contract import limits
from inventory.replay.session import ReplayError, Session, as_lines, segment
from inventory.replay.shopper import Shopper, Unexpected
from inventory.replay.tally import Tally
from inventory.replay.workload import Adjustment, Order, Workload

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

    async def take_step(step: Order | Adjustment) -> None:
        await (check_out(step) if isinstance(step, Order) else _adjust(step, session, tally))
        advance()

    async def compare(sku: str) -> None:
        tally.compare(sku, (await session.send("GET", f"/v1/stock/{segment(sku)}")).body)

    await _stock(session, workload.opening_stock)
    started, earlier = time.perf_counter(), session.requests
    await _each(workload.steps, take_step, concurrency)
    seconds, requests = time.perf_counter() - started, session.requests - earlier
    await asyncio.gather(*lingering)
    await _each(workload.opening_stock, compare, concurrency)
    return Report(tally, seconds, requests, session.retries, sorted(latencies))


async def _stock(session: Session, opening_stock: dict[str, int]) -> None:
    lines = as_lines(opening_stock.items())
    for at in range(0, len(lines), limits.LINES):
        body = {"id": f"opening-{at}", "lines": lines[at : at + limits.LINES]}
        answer = await session.send("POST", "/v1/restocks", body)
        if answer.code == "unauthorized":
            raise ReplayError("The service uses another database. Run this with its settings.")
        if answer.code != "ok":
            raise ReplayError(f"The opening stock was refused: {answer.body.get('detail')}")


async def _adjust(step: Adjustment, session: Session, tally: Tally) -> None:
    if step.delta > 0:
        tally.add(Counter({step.sku: step.delta}))
    body = {"id": str(step.number), "lines": [{"sku": step.sku, "delta": step.delta}]}
    answer = await session.send("POST", "/v1/adjustments", body)
    if answer.code == "insufficient_on_hand" and step.delta < 0:
        tally.corrections["write-offs refused"] += 1
    elif answer.code != "ok":
        tally.faults.append(f"An adjustment of {step.sku} gave {answer.body}")
    elif step.delta < 0:
        tally.write_off(step.sku, -step.delta)
        tally.corrections["write-offs"] += 1
    else:
        tally.corrections["returns from earlier orders"] += 1


async def _each(items: Iterable[T], act: Callable[[T], Awaitable[None]], at_once: int) -> None:
    queue = iter(items)

    async def work() -> None:
        for item in queue:
            await act(item)

    await asyncio.gather(*(work() for _ in range(at_once)))
