"""One batch's way through recall, decide and commit. docs/architecture.md gives the reasons."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain

import structlog

from inventory.contract import limits
from inventory.contract.journal import Head
from inventory.contract.records import STOCK, Outcome
from inventory.contract.refusals import Refusal, Unavailable
from inventory.engine import working_set
from inventory.engine.connection import Engine
from inventory.engine.decide import Decision, decide
from inventory.ledger.database.connection import DataRefused, Ledger
from inventory.ledger.write_path import Committed, commit, recall
from inventory.telemetry import metrics, tracing
from inventory.telemetry.step import Step
from inventory.writes.commands import Command
from inventory.writes.seen_skus import SeenSkus
from inventory.writes.slots import BatchSlots

log = structlog.get_logger()

Result = Outcome | Refusal


@dataclass
class StoreLink:
    """One store's way to the servers."""

    store_id: int
    engine: Engine
    ledger: Ledger
    seen_skus: SeenSkus
    slots: BatchSlots
    on_events: Callable[[int, bool], None]
    """Told the store's id, and whether there were alerts, when this worker commits events."""
    head: Head | None = None
    """The last head that this worker saw in the ledger."""

    def saw(self, head: Head) -> None:
        known = self.head
        if not known or known.generation != head.generation or known.seq < head.seq:
            self.head = head


@dataclass
class Write:
    """Answers commands into `results`, which is whole so far as it goes if time runs out."""

    link: StoreLink
    commands: Sequence[Command]
    results: list[Result | None]
    on_decided: Callable[[], None]
    """Called before each commit, when Redis is free for the next batch."""
    _wanted: set[str] = field(default_factory=set)
    """Records that scripts have asked for."""
    _floor: tuple[str, int] | None = None
    """The generation and floor that a script said the last recall was below."""

    async def run(self) -> None:
        metrics.observe(metrics.BATCH_SIZE, len(self.commands))
        with tracing.batch_span(len(self.commands)):
            await self._settle(list(range(len(self.commands))))

    async def _settle(self, pending: list[int]) -> None:
        setbacks = strikes = 0
        while pending:
            poisoned = await self._round(pending)
            left = [at for at in pending if self.results[at] is None]
            setbacks = setbacks + 1 if len(left) == len(pending) else 0
            if poisoned and len(left) > 1:
                await self._settle(left[: len(left) // 2])
                await self._settle(left[len(left) // 2 :])
                return
            # The first failure may be a damaged key's, which the new generation has left behind.
            strikes += poisoned and len(pending) == 1
            if left and strikes == 2:
                self.results[left[0]] = Refusal("internal_error")
                return
            if setbacks == limits.SETBACKS:
                raise Unavailable("Redis and Postgres keep disagreeing")
            pending = left

    async def _round(self, pending: list[int]) -> bool:
        """Answers what it can. True when one of these commands may be poison."""
        link, groups = self.link, self._next_calls(pending)
        known = link.head
        with Step("recall"):
            recalled = await recall(link.ledger, link.store_id, self._to_recall(groups))
        head = recalled.head
        if known and known.generation == head.generation and head.seq < known.seq:
            link.head = None  # The ledger went back in time, and needs its lost entries again.
        link.saw(head)
        floor, self._floor = self._floor, None
        if floor and floor[0] == head.generation and head.seq < floor[1]:
            await self._commit(head, [], "ledger_went_back")
            return False

        requests = [
            (script, [self.commands[at].request for at in group])
            for script, group in groups.items()
        ]
        with Step("decide", groups):
            decisions = await decide(link.engine, recalled, requests)
        held, poisoned = await self._make_durable(head, decisions, lone=len(pending) == 1)
        for group, decision in zip(groups.values(), decisions, strict=True):
            self._take(head, group, decision, held)
        return poisoned

    def _next_calls(self, pending: list[int]) -> dict[str, list[int]]:
        """Each script's first commands. It would leave the rest, after the cost of reading them."""
        groups, lines = defaultdict[str, list[int]](list), defaultdict[str, int](int)
        for at in pending:
            command = self.commands[at]
            if lines[command.script] < limits.SCRIPT_WORK:
                lines[command.script] += command.lines
                groups[command.script].append(at)
        return groups

    def _to_recall(self, groups: dict[str, list[int]]) -> list[str]:
        names, skus = list(self._wanted), list[str]()
        for at in chain(*groups.values()):
            command = self.commands[at]
            names += command.recall
            skus += command.skus
        generation = self.link.head.generation if self.link.head else ""
        if cold := self.link.seen_skus.first_seen(generation, skus):
            names += [STOCK + sku for sku in cold]
        return list(set(names))

    async def _make_durable(
        self, head: Head, decisions: list[Decision], *, lone: bool
    ) -> tuple[list[str], bool]:
        """Gives the tokens that the ledger holds, and whether our own work may be poison."""
        reason, poisoned = None, False
        for decision in decisions:
            if decision.status == "disagree":
                reason = decision.payload.decode()
            elif decision.status == "crashed":
                log.error("script_crashed", store_id=head.store_id, error=decision.payload.decode())
                reason, poisoned = "script_crashed", True
        if not reason and not any(decision.entries for decision in decisions):
            return [head.token], False
        self.on_decided()
        try:
            committed = await self._commit(head, decisions, reason)
        except DataRefused as error:
            log.error("entry_refused", store_id=head.store_id, error=str(error))
            # With a peer's entry in the tail, a lone command is not shown to be the offender.
            poisoned = not lone or (decisions[0].wrote and len(decisions[0].entries) == 1)
            emptied = [Decision(each.status, b"", each.token, []) for each in decisions]
            committed = await self._commit(head, emptied, "entry_refused")
        return [head.token, *committed.held], poisoned

    async def _commit(self, head: Head, decisions: list[Decision], reason: str | None) -> Committed:
        link = self.link
        known = link.head if link.head and link.head.generation == head.generation else head
        entries = {
            entry.token: entry
            for decision in decisions
            for entry in decision.entries
            if entry.seq > known.seq
        }
        claims = {decision.token for decision in decisions} - {"", head.token}
        with Step("commit"):
            committed = await commit(
                link.ledger, head, entries.values(), claims, abandon=reason is not None
            )
        link.saw(committed.head)
        if committed.has_events:
            link.on_events(link.store_id, committed.has_alerts)
        if committed.head.generation != head.generation:
            reason = reason or "overtaken"
            log.warning("generation_ended", store_id=head.store_id, reason=reason)
            metrics.GENERATION_CHANGES.labels(reason).inc()
            with suppress(Unavailable, TimeoutError):  # The keys expire in any case.
                async with asyncio.timeout(limits.PROBE_SECONDS):
                    await working_set.unlink(link.engine, head)
        return committed

    def _take(self, head: Head, group: list[int], decision: Decision, held: list[str]) -> None:
        """Records a call's results. What gets none had no effect, and may go again."""
        script = self.commands[group[0]].script
        if decision.status in ("crashed", "not_run"):
            metrics.SCRIPT_ERRORS.labels(script).inc()
        if decision.status == "decided" and decision.token in held:
            outcomes = decision.outcomes()
            for at, outcome in zip(group, outcomes, strict=False):
                self.results[at] = Refusal(**outcome.refusal) if outcome.refusal else outcome
            metrics.count_outcomes(
                script, [each.refusal["code"] if each.refusal else "ok" for each in outcomes]
            )
        elif decision.status == "missing":
            self._wanted.update(decision.missing())
        elif decision.status == "below_floor":
            self._floor = head.generation, int(decision.payload)
        elif decision.status == "not_run" or (
            decision.status == "crashed" and decision.token in held
        ):
            failure = Unavailable("Redis failed the write", Exception(decision.payload.decode()))
            for at in group:
                self.results[at] = failure
