"""One batch's way through recall, decide and commit. docs/architecture.md gives the reasons."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal

import structlog

from inventory.contract import limits
from inventory.contract.journal import Entry, Head, Recall
from inventory.contract.records import STOCK, Outcome
from inventory.contract.refusals import Refusal, Unavailable
from inventory.engine import working_set
from inventory.engine.connection import Engine
from inventory.engine.decide import Decision, decide
from inventory.ledger.database.connection import DataRefused, Ledger, TooSlow, WritesRefused
from inventory.ledger.probe import try_write
from inventory.ledger.write_path import Committed, commit, recall
from inventory.telemetry import metrics, tracing
from inventory.telemetry.step import Step
from inventory.writes.clock import Rewinder, was_corrected
from inventory.writes.commands import Command
from inventory.writes.seen_skus import SeenSkus
from inventory.writes.slots import BatchSlots

log = structlog.get_logger()

Result = Outcome | Refusal
Blame = Literal["poison", "slow", "too_large", "heavy"]
"""Why a round got no records, or its entries were not taken, if a command may be the cause."""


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
    replicated: str = ""
    """The token that this worker's last commit ended on, which any synchronous standby has."""
    rewinder: Rewinder = field(default_factory=Rewinder)

    def saw(self, head: Head) -> None:
        known = self.head
        if not known or known.generation != head.generation or known.seq < head.seq:
            self.head = head


@dataclass
class Write:
    """Answers commands into `results`, which is whole so far as it goes if time runs out.

    The caller may answer the first commands itself, when it gives them up. They are not run then.
    """

    link: StoreLink
    commands: Sequence[Command]
    results: list[Result | None]
    on_decided: Callable[[], None]
    """Called before each commit, when Redis is free for the next batch."""
    on_round: Callable[[], None]
    """Called between rounds, so that those who have their results need not wait for the rest."""
    _wanted: list[str] = field(default_factory=list)
    """Records that scripts have asked for, first needed first."""
    _floor: tuple[str, int] | None = None
    """The generation and floor that a script said the last recall was below."""

    async def run(self) -> None:
        metrics.observe(metrics.BATCH_SIZE, len(self.commands))
        with tracing.batch_span(len(self.commands)):
            await self._settle(list(range(len(self.commands))))

    async def _settle(self, pending: list[int], strikes: int = 0) -> None:
        setbacks, self._wanted = 0, []
        pending = self._unanswered(pending)
        while pending:
            blame = await self._round(pending)
            left = self._unanswered(pending)
            setbacks = setbacks + 1 if len(left) == len(pending) else 0
            if (blame or setbacks == limits.SHARED_SETBACKS) and len(left) > 1:
                # Halving would wait for a slow offender again at each step.
                slow = blame == "slow"
                size = 1 if slow else (len(left) + 1) // 2
                for first in range(0, len(left), size):
                    await self._settle(left[first : first + size], strikes=int(slow))
                    self.on_round()
                return
            if blame and left and len(pending) == 1:
                # The first failure may be a damaged key's, or a passing stall's.
                strikes += 1
                if strikes == 2 or blame == "too_large":
                    self.results[left[0]] = _refusal(blame, self.commands[left[0]])
                    return
            if setbacks == limits.SETBACKS:
                raise Unavailable("Redis and Postgres keep disagreeing")
            if pending := left:
                self.on_round()

    def _unanswered(self, pending: list[int]) -> list[int]:
        return [at for at in pending if self.results[at] is None]

    async def _round(self, pending: list[int]) -> Blame | None:
        """Answers what it can."""
        link, groups = self.link, self._next_calls(pending)
        known = link.head
        with Step("recall"):
            names = self._to_recall(groups)
            recalled = await recall(link.ledger, link.store_id, names, may_stop=len(pending) > 1)
        if not recalled.records:
            return "heavy"
        head = recalled.head
        if known and known.generation == head.generation and head.seq < known.seq:
            link.head = None  # The ledger went back in time, and needs its lost entries again.
        link.saw(head)
        floor, self._floor = self._floor, None
        if floor and floor[0] == head.generation and head.seq < floor[1]:
            await self._commit(head, "ledger_went_back")
            return None
        if was_corrected(recalled.now_ms, recalled.ahead_ms):
            if await link.rewinder.rewind(link.ledger, link.store_id):
                await self._unlink(head)
            return None
        if self.results[pending[0]] is not None:  # It was given up during the recall.
            return None

        requests = [
            (script, [self.commands[at].request for at in group])
            for script, group in groups.items()
        ]
        with Step("decide", groups):
            decisions = await decide(link.engine, recalled, requests)
        held, blame = await self._make_durable(recalled, decisions, lone=len(pending) == 1)
        for group, decision in zip(groups.values(), decisions, strict=True):
            self._take(head, group, decision, held)
        return blame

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
        # Redis keeps the SKUs that come, and scripts ask again for any that do not.
        self._wanted = [name for name in names if not name.startswith(STOCK)]
        for at in chain(*groups.values()):
            command = self.commands[at]
            names += command.recall
            skus += command.skus
        generation = self.link.head.generation if self.link.head else ""
        if cold := self.link.seen_skus.first_seen(generation, skus):
            names += [STOCK + sku for sku in cold]
        return names

    async def _make_durable(
        self, recalled: Recall, decisions: list[Decision], *, lone: bool
    ) -> tuple[list[str], Blame | None]:
        """Gives the tokens that the ledger holds."""
        head = recalled.head
        reason = None
        blame: Blame | None = None
        for decision in decisions:
            if decision.status == "disagree":
                reason = decision.payload.decode()
            elif decision.status == "crashed":
                log.error("script_crashed", store_id=head.store_id, error=decision.payload.decode())
                reason, blame = "script_crashed", "poison"
        durable = not recalled.has_standby or head.token == self.link.replicated
        held = [head.token] if durable else []
        claims = {decision.token for decision in decisions}.difference(held, [""])
        if not reason and not claims:
            return held, None
        self.on_decided()
        entries = [entry for decision in decisions for entry in decision.entries]
        try:
            committed = await self._commit(head, reason, claims, entries)
        except DataRefused as error:
            log.error("entry_refused", store_id=head.store_id, error=str(error))
            committed = await self._commit(head, "entry_refused", claims)
            blame = "poison" if not lone or _only_own(decisions[0]) else None
        except TooSlow as error:
            # Left in the journal, the entries would be part of every later commit.
            log.warning("commit_too_slow", store_id=head.store_id, error=error.error)
            committed = await self._commit(head, "commit_too_slow", claims)
            blame = await self._blame_for_slowness(decisions[0]) if lone else "slow"
        return held + committed.held, blame

    async def _blame_for_slowness(self, decision: Decision) -> Blame | None:
        sizes = [each.size for each in decision.entries]
        if decision.wrote and sizes[-1] >= max(*sizes, limits.LARGE_ENTRY_BYTES):
            with suppress(Unavailable):  # Then nothing can be written, whatever its size.
                await try_write(self.link.ledger)
                return "too_large"
        return "slow" if _only_own(decision) else None

    async def _commit(
        self,
        head: Head,
        reason: str | None,
        claims: Collection[str] = (),
        entries: Sequence[Entry] = (),
    ) -> Committed:
        """With a reason, it ends the generation."""
        link = self.link
        known = link.head if link.head and link.head.generation == head.generation else head
        unseen = {entry.token: entry for entry in entries if entry.seq > known.seq}
        try:
            with Step("commit"):
                committed = await commit(
                    link.ledger, head, unseen.values(), claims, abandon=reason is not None
                )
        except WritesRefused:
            await self._unlink(head)  # Reads must not show what the ledger has refused.
            raise
        link.saw(committed.head)
        link.replicated = committed.head.token
        if committed.has_events:
            link.on_events(link.store_id, committed.has_alerts)
        if committed.head.generation != head.generation:
            reason = reason or "overtaken"
            log.warning("generation_ended", store_id=head.store_id, reason=reason)
            metrics.GENERATION_CHANGES.labels(reason).inc()
            await self._unlink(head)
        return committed

    async def _unlink(self, head: Head) -> None:
        with suppress(Unavailable, TimeoutError):  # The keys expire in any case.
            async with asyncio.timeout(limits.PROBE_SECONDS):
                await working_set.unlink(self.link.engine, head)

    def _take(self, head: Head, group: list[int], decision: Decision, held: list[str]) -> None:
        """Records a call's results. What gets none had no effect, and may go again."""
        script = self.commands[group[0]].script
        if decision.status in ("crashed", "not_run"):
            metrics.count_script_error(script)
        if decision.status == "decided" and decision.token in held:
            outcomes = decision.outcomes()
            for at, outcome in zip(group, outcomes, strict=False):
                self.results[at] = Refusal(**outcome.refusal) if outcome.refusal else outcome
            metrics.count_outcomes(
                script, [each.refusal["code"] if each.refusal else "ok" for each in outcomes]
            )
        elif decision.status == "missing":
            self._wanted += decision.missing()
        elif decision.status == "below_floor":
            self._floor = head.generation, int(decision.payload)
        elif decision.status == "not_run" or (
            decision.status == "crashed" and decision.token in held
        ):
            failure = Unavailable("Redis failed the write", Exception(decision.payload.decode()))
            for at in group:
                self.results[at] = failure


def _only_own(decision: Decision) -> bool:
    """With a peer's entry in the tail, a lone command is not shown to be the offender."""
    return decision.wrote and len(decision.entries) == 1


def _refusal(blame: Blame, command: Command) -> Refusal:
    if blame == "too_large" and "lines" in command.request:  # Nothing else can be split.
        detail = "Postgres could not store this much in time, and nothing was changed. Split it."
        return Refusal("too_large", detail)
    if blame in ("slow", "too_large"):
        return Unavailable("Postgres did not store this request in time")
    return Refusal("internal_error")
