"""Holds what a file says against how the store stands, and settles what to do about each row."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from inventory.contract import limits
from inventory.contract.imports import ImportOptions
from inventory.contract.plans import Stamp, Step
from inventory.ledger.files import level_facts
from inventory.ledger.files.level_facts import Asked, LevelFacts
from inventory.service.store import Store
from inventory.sheets.cells import folded, hidden_flaw, shown, ungarbled
from inventory.sheets.entries import Entry


@dataclass
class Planner:
    store: Store
    options: ImportOptions
    began: Stamp
    """A row does not overwrite what has moved since."""
    as_of_ms: int | None
    as_of_span_ms: int
    """`as_of_ms` was rounded down to this. An export made within it gives the exact time."""
    may_be_available: bool
    is_under_way: bool
    """It began without a plan, and has passed the checks of its time."""

    @property
    def needs_orders(self) -> bool:
        means = self.options.quantity_is
        return means == "available" or (self.may_be_available and not means)

    async def steps(self, entries: Sequence[Entry]) -> list[Step]:
        live = [entry for entry in entries if not entry.set_aside]
        counted_ms = self.began.at_ms if self.as_of_ms is None else self.as_of_ms
        found = iter(
            await level_facts.of(
                self.store.ledger,
                self.store.id,
                [self._asked(entry) for entry in live],
                unshipped_at_ms=counted_ms if self.needs_orders else None,
                own_reason=reason_for(self.options.id) if self.is_under_way else None,
            )
        )
        return [
            _aside(entry) if entry.set_aside else self._step(entry, next(found))
            for entry in entries
        ]

    def _export_meant(self, entry: Entry) -> Stamp | None:
        """The export at whose time the row is true."""
        if not entry.stamp or entry.is_untouched:
            return None
        if self.as_of_ms is None:
            return entry.stamp if self.options.as_of == "export" else None
        return entry.stamp if 0 <= entry.stamp.at_ms - self.as_of_ms < self.as_of_span_ms else None

    def _asked(self, entry: Entry) -> Asked:
        level = entry.sku, folded(ungarbled(entry.sku)), entry.may_lack_zeros, entry.location
        if export := self._export_meant(entry):
            return Asked(*level, export.last_movement, export.at_ms)
        if entry.is_untouched and not self.is_under_way:
            return Asked(*level, None, None)
        since = self.began.last_movement
        if entry.row is None and entry.stamp:
            since = min(since, entry.stamp.last_movement)
        return Asked(*level, since, None)

    def _step(self, entry: Entry, facts: LevelFacts) -> Step:
        if facts.is_own_work:
            entry.put_aside("done", entry.message)
        elif doubt := not self.is_under_way and self._doubt(entry, facts):
            entry.put_aside("error", doubt)
        if entry.set_aside:
            return _aside(entry)
        step = Step(entry.row, entry.sku, entry.location, message=entry.message)
        if entry.details and facts.is_known:
            step.details = tuple(cell for cell in entry.details if not cell.is_untouched)
        elif entry.details:
            step.details = tuple(replace(cell, is_exported=False) for cell in entry.details)
        if self.options.quantity_is == "received":
            step.units, step.as_of_ms = entry.quantity, self.as_of_ms
        elif not entry.is_untouched or _would_fill(entry, facts):
            self._count(step, entry, facts)
        return step

    def _count(self, step: Step, entry: Entry, facts: LevelFacts) -> None:
        step.units, earlier = entry.quantity, (facts.on_hand or 0) - facts.moved
        if self.options.quantity_is == "available":
            step.units, step.has_unshipped = step.units + facts.unshipped, facts.unshipped > 0
            if step.units < 0:
                step.message = (
                    f"The quantity {entry.quantity} of {shown(entry.sku)}, with "
                    f"{facts.unshipped} paid and unshipped, is negative, and was read as zero."
                )
                step.units = 0
        if export := self._export_meant(entry):
            step.as_of_ms = export.at_ms
            if earlier == entry.expected:  # Otherwise it is some other store's export.
                step.units += facts.missed
        elif self.as_of_ms is not None:
            step.as_of_ms = self.as_of_ms
        elif facts.on_hand is not None and entry.expected is not None:
            step.expected_on_hand = entry.expected
        else:
            step.expected_on_hand = earlier

    def _doubt(self, entry: Entry, facts: LevelFacts) -> str | None:
        sku, means = entry.sku, self.options.quantity_is
        if not facts.is_known and (twin := facts.twin or entry.twin):
            whose = "the store's" if facts.twin else "this file's"
            return (
                f"{shown(sku)} looks like {whose} SKU {shown(twin)}, but differs in letter case, "
                "invisible characters, accents' encoding or leading zeros. Write the two alike. "
                "If they are different products, create the new one first."
            )
        if not facts.is_known and not entry.stamp and (flaw := hidden_flaw(sku)):
            return f"The new SKU {shown(sku)} {flaw}. Type it again, or create it first."
        if entry.is_unplaced and facts.elsewhere and not entry.is_untouched:
            return (
                f"{shown(sku)} is stocked at {shown(facts.elsewhere)}, and not at "
                f"{shown(entry.location)}. Say where this stock is with `location`."
            )
        if self.needs_orders and not means and (facts.reserved or facts.unshipped):
            return (
                f"{shown(sku)} has reserved units at {shown(entry.location)}, which a figure for "
                "what is available leaves out. Say with `quantity_is` whether the file's figures "
                "are `available` or `on_hand`."
            )
        export = self._export_meant(entry)
        if export and export.at_ms > self.began.at_ms + limits.FUTURE_MS:
            return f"{shown(sku)}: The time of its export is in the future."
        kept = (facts.on_hand or 0) if means == "received" else facts.unshipped
        if entry.quantity + kept > limits.LEVEL:
            return f"{shown(sku)} would have more than a level holds, which is {limits.LEVEL:,}."
        return None


def reason_for(import_id: str) -> str:
    """What its movements say."""
    return f"import {import_id}"[: limits.ID_LENGTH]


def _would_fill(entry: Entry, facts: LevelFacts) -> bool:
    return facts.on_hand is None and bool(entry.quantity or not facts.is_known)


def _aside(entry: Entry) -> Step:
    step = Step(entry.row, entry.sku, entry.location)
    step.set_aside, step.message = entry.set_aside, entry.message
    return step
