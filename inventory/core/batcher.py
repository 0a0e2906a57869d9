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

_WAITING_LINES = 50 * limits.BATCH_LINES
"""Bounds the queue's memory when its orders are large."""


class _Job(NamedTuple):
    commands: Sequence[Command]
    lines: int
    deadline: float
    answer: asyncio.Future[list[Result]]


class Batcher:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._loop = asyncio.get_running_loop()
        self._queue: deque[_Job] = deque()
        self._waiting = self._waiting_lines = 0
        self._runners: set[asyncio.Task[None]] = set()

    def submit(self, commands: Sequence[Command]) -> asyncio.Future[list[Result]]:
        """The commands stay together, and those of one kind are decided in order."""
        deadline = self._loop.time() + limits.DEADLINE_SECONDS
        lines = sum(command.lines for command in commands)
        if (
            self._waiting + len(commands) > limits.WAITING_COMMANDS
            or self._waiting_lines + lines > _WAITING_LINES
            # Work that joined a queue this slow would be cut off halfway, and wasted.
            or (self._queue and deadline - self._queue[0].deadline > limits.DEADLINE_SECONDS / 2)
        ):
            raise Unavailable("The store is overloaded")
        job = _Job(commands, lines, deadline, self._loop.create_future())
        self._queue.append(job)
        self._waiting += len(commands)
        self._waiting_lines += lines
        if len(self._runners) < limits.OVERLAPPING_BATCHES:
            self._runners.add(self._loop.create_task(self._run()))
        return job.answer

    async def drain(self) -> None:
        await asyncio.gather(*self._runners)

    async def _run(self) -> None:
        try:
            while self._queue:
                await _Batch(self._take()).write(self._channel)
        finally:
            self._runners.discard(asyncio.current_task())

    def _take(self) -> list[_Job]:
        jobs: list[_Job] = []
        count = lines = 0
        while self._queue and count < limits.BATCH_ORDERS and lines < limits.SCRIPT_WORK:
            job = self._queue.popleft()
            jobs.append(job)
            count += len(job.commands)
            lines += job.lines
        self._waiting -= count
        self._waiting_lines -= lines
        return jobs


class _Batch:
    """Each job is answered by its own deadline: an old one does not fail those that follow it."""

    def __init__(self, jobs: list[_Job]) -> None:
        self._loop = asyncio.get_running_loop()
        self._jobs = deque(jobs)
        self._commands = [command for job in jobs for command in job.commands]
        self._results: list[Result | None] = [None] * len(self._commands)
        self._answered = 0
        self._timer = self._loop.call_at(jobs[0].deadline, self._answer_overdue)

    async def write(self, channel: Channel) -> None:
        failure: Refusal | None = None
        try:
            async with asyncio.timeout_at(self._jobs[-1].deadline):
                await Write(channel, self._commands, self._results).run()
        except TimeoutError:
            pass
        except Unavailable as error:
            failure = error
        except Exception:
            log.exception("write_failed", store_id=channel.store_id)
            failure = Refusal("internal_error")
        finally:
            self._timer.cancel()
            while self._jobs:
                self._answer_next(failure)

    def _answer_overdue(self) -> None:
        self._answer_next()
        while self._jobs and self._jobs[0].deadline <= self._loop.time():
            self._answer_next()
        if self._jobs:
            self._timer = self._loop.call_at(self._jobs[0].deadline, self._answer_overdue)

    def _answer_next(self, failure: Refusal | None = None) -> None:
        job, first = self._jobs.popleft(), self._answered
        self._answered += len(job.commands)
        if not job.answer.done():
            job.answer.set_result(
                [
                    result or failure or Unavailable("The write did not finish in time")
                    for result in self._results[first : self._answered]
                ]
            )
