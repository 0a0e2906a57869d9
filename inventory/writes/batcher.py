"""Gathers the commands that arrive together for a store. A lone command goes at once.

The next batch is recalled and decided while the last one commits. Two that were decided together
would only wait for each other, first in Redis and then in Postgres.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence

import structlog
from msgspec import Struct

from inventory.contract import limits
from inventory.contract.refusals import Refusal, Unavailable
from inventory.writes.commands import Command
from inventory.writes.write_path import Result, StoreLink, Write

log = structlog.get_logger()


class _Job(Struct, gc=False):
    commands: Sequence[Command]
    lines: int
    deadline: float
    answer: asyncio.Future[list[Result]]


def _late() -> Result:
    return Unavailable("The write did not finish in time")


class Batcher:
    def __init__(self, link: StoreLink) -> None:
        self._link = link
        self._loop = asyncio.get_running_loop()
        self._queue: deque[_Job] = deque()
        self._waiting = self._waiting_lines = self._taken_lines = 0
        self._under_way: set[asyncio.Task[None]] = set()
        self._deciding: set[asyncio.Task[None]] = set()
        self._gathering = False
        self._patience: asyncio.TimerHandle | None = None

    def submit(self, commands: Sequence[Command]) -> asyncio.Future[list[Result]]:
        """The commands stay together, and those of one kind are decided in order."""
        lines = 0
        for command in commands:
            lines += command.lines
        deadline = self.require_room(len(commands), lines)
        job = _Job(commands, lines, deadline, self._loop.create_future())
        self._queue.append(job)
        self._waiting += len(commands)
        self._waiting_lines += lines
        self._start_if_due()
        return job.answer

    def require_room(self, commands: int, lines: int) -> float:
        """Refuses work that the queue cannot take, and gives the deadline of work that it can."""
        deadline = self._loop.time() + limits.DEADLINE_SECONDS
        if (
            self._waiting + commands > limits.WAITING_COMMANDS
            or self._waiting_lines + lines > limits.WAITING_LINES
            # Work that joined a queue this slow would be cut off halfway, and wasted.
            or (self._queue and deadline - self._queue[0].deadline > limits.DEADLINE_SECONDS / 2)
        ):
            raise Unavailable("The store is overloaded")
        return deadline

    async def drain(self) -> None:
        while self._under_way:
            await asyncio.gather(*self._under_way)

    def _start_if_due(self) -> None:
        worth_overlapping = not self._deciding and self._waiting_lines >= limits.OVERLAP_LINES
        if worth_overlapping or not self._under_way:
            self._start()
        elif not self._patience:
            self._patience = self._loop.call_later(limits.OVERLAP_SECONDS, self._lose_patience)

    def _lose_patience(self) -> None:
        self._patience = None
        self._start()

    def _start(self) -> None:
        if not self._gathering and len(self._under_way) < limits.OVERLAPPING_BATCHES:
            task = self._loop.create_task(self._write())
            self._gathering = True
            self._under_way.add(task)
            self._deciding.add(task)

    async def _write(self) -> None:
        """Takes the queue as late as it can, so that all who come meanwhile share the batch."""
        free_slot = await self._link.slots.take(self._queue[0].deadline)
        self._gathering = False
        jobs, lines = self._take()
        self._taken_lines += lines
        try:
            if jobs:
                await _Batch(jobs).write(self._link, self._decided)
        finally:
            self._taken_lines -= lines
            free_slot()
            self._under_way.discard(asyncio.current_task())
            self._decided()

    def _decided(self) -> None:
        self._deciding.discard(asyncio.current_task())
        if self._queue:
            self._start_if_due()

    def _take(self) -> tuple[list[_Job], int]:
        """Half the work in hand. Callers who all shared one batch would all come back together."""
        if self._patience:
            self._patience.cancel()
            self._patience = None
        jobs: list[_Job] = []
        count, lines, now = 0, 0, self._loop.time()
        half = (self._waiting_lines + self._taken_lines) / 2
        enough = min(max(half, limits.OVERLAP_LINES), limits.SCRIPT_WORK)
        while self._queue and count < limits.BATCH_ORDERS and lines < enough:
            job = self._queue.popleft()
            self._waiting -= len(job.commands)
            self._waiting_lines -= job.lines
            if job.deadline <= now and not job.answer.done():
                job.answer.set_result([_late() for _ in job.commands])
            if job.answer.done():  # It is too late, or its caller has gone.
                continue
            jobs.append(job)
            count += len(job.commands)
            lines += job.lines
        if self._queue:
            self._start_if_due()
        return jobs, lines


class _Batch:
    """Each job is answered by its own deadline: an old one does not fail those that follow it."""

    def __init__(self, jobs: list[_Job]) -> None:
        self._loop = asyncio.get_running_loop()
        self._jobs = deque(jobs)
        self._commands = [command for job in jobs for command in job.commands]
        self._results: list[Result | None] = [None] * len(self._commands)
        self._answered = 0
        self._timer = self._loop.call_at(jobs[0].deadline, self._answer_overdue)

    async def write(self, link: StoreLink, on_decided: Callable[[], None]) -> None:
        failure: Refusal | None = None
        try:
            async with asyncio.timeout_at(self._jobs[-1].deadline):
                await Write(
                    link, self._commands, self._results, on_decided, self._answer_done
                ).run()
        except TimeoutError:
            pass
        except Unavailable as error:
            failure = error
        except Exception:
            log.exception("write_failed", store_id=link.store_id)
            failure = Refusal("internal_error")
        finally:
            self._timer.cancel()
            while self._jobs:
                self._answer_next(failure)

    def _answer_done(self) -> None:
        end = self._answered
        for job in self._jobs:
            first, end = end, end + len(job.commands)
            results = [result for result in self._results[first:end] if result]
            if len(results) == len(job.commands) and not job.answer.done():
                job.answer.set_result(results)

    def _answer_overdue(self) -> None:
        """Their results are filled in, so the write runs them no further."""
        first = self._answered
        results = [*self._answer_next()]
        while self._jobs and self._jobs[0].deadline <= self._loop.time():
            results += self._answer_next()
        self._results[first : self._answered] = results
        if self._jobs:
            self._timer = self._loop.call_at(self._jobs[0].deadline, self._answer_overdue)

    def _answer_next(self, failure: Refusal | None = None) -> list[Result]:
        job, first = self._jobs.popleft(), self._answered
        self._answered += len(job.commands)
        results = [result or failure or _late() for result in self._results[first : self._answered]]
        if not job.answer.done():
            job.answer.set_result(results)
        return results
