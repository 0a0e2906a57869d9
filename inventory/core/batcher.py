"""Gathers the commands that arrive together for a store. A lone command goes at once."""

import asyncio
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import structlog

from inventory.contract import limits
from inventory.contract.refusals import Refusal, Unavailable
from inventory.core.commands import Command
from inventory.core.write_path import Channel, Result, Write

log = structlog.get_logger()


class _Job(NamedTuple):
    commands: Sequence[Command]
    deadline: float
    answer: asyncio.Future[list[Result]]


class Batcher:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._loop = asyncio.get_running_loop()
        self._queue: deque[_Job] = deque()
        self._waiting = 0
        self._runners: set[asyncio.Task[None]] = set()

    def submit(self, commands: Sequence[Command]) -> asyncio.Future[list[Result]]:
        """The commands stay together, and those of one kind are decided in order."""
        if self._waiting + len(commands) > limits.WAITING_COMMANDS:
            raise Unavailable("The store is overloaded")
        job = _Job(
            commands, self._loop.time() + limits.DEADLINE_SECONDS, self._loop.create_future()
        )
        self._queue.append(job)
        self._waiting += len(commands)
        if len(self._runners) < limits.OVERLAPPING_BATCHES:
            self._runners.add(self._loop.create_task(self._run()))
        return job.answer

    async def drain(self) -> None:
        await asyncio.gather(*self._runners)

    async def _run(self) -> None:
        try:
            while self._queue:
                await self._write(self._take())
        finally:
            self._runners.discard(asyncio.current_task())

    def _take(self) -> list[_Job]:
        jobs: list[_Job] = []
        count = lines = 0
        while self._queue and count < limits.BATCH_ORDERS and lines < limits.SCRIPT_WORK:
            job = self._queue.popleft()
            jobs.append(job)
            for command in job.commands:
                count += 1
                lines += command.lines
        self._waiting -= count
        return jobs

    async def _write(self, jobs: list[_Job]) -> None:
        commands = [command for job in jobs for command in job.commands]
        results: list[Result | None] = [None] * len(commands)
        failure: Refusal = Unavailable("The write did not finish in time")
        try:
            async with asyncio.timeout_at(jobs[0].deadline):
                await Write(self._channel, commands, results).run()
        except TimeoutError:
            pass
        except Unavailable as error:
            failure = error
        except Exception:
            log.exception("write_failed", store_id=self._channel.store_id)
            failure = Refusal("internal_error")
        finally:
            answers, first = [result or failure for result in results], 0
            for job in jobs:
                last = first + len(job.commands)
                if not job.answer.done():
                    job.answer.set_result(answers[first:last])
                first = last
