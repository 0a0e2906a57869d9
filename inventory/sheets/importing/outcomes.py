"""What became of an import's rows: one by one, and added up into its report."""

from collections.abc import Iterator, Sequence
from typing import Literal, TypeVar

from msgspec import Struct

from inventory.contract import limits
from inventory.contract.imports import (
    DetailChange,
    ImportOptions,
    ImportReport,
    LevelChange,
    RowNote,
)
from inventory.contract.plans import ChunkResult, Outline, Remark, Step
from inventory.sheets.cells import shown

T = TypeVar("T", RowNote, LevelChange, DetailChange)

_SAID = {
    "conflict": "{sku} at {location} has changed meanwhile, and is left at {on_hand}.",
    "newer_count": "{sku} at {location} has a later count, and is left at {on_hand}.",
    "kit": "{sku} is a kit, which has no stock of its own.",
    "stale": "The `{field}` of {sku} has been changed since the export, and is left as it is.",
    "counted": "{sku} at {location} was counted after these arrived, so it has them already.",
}
_SET_ASIDE: dict[str, "Outcome"] = {
    "skipped": "skipped",
    "error": "error",
    "disputed": "error",
    "repeat": "repeat",
    "done": "changed",
}

Outcome = Literal["changed", "unchanged", "skipped", "error", "repeat", "pending"]


class RowOutcome(Struct, gc=False):
    step: Step
    before: int | None = None
    after: int | None = None
    remarks: Sequence[Remark] = ()

    def has(self, *what: str) -> bool:
        return bool(self.remarks) and any(remark.what in what for remark in self.remarks)

    @property
    def changed_level(self) -> bool:
        return self.before != self.after or self.has("new")

    @property
    def is_skipped(self) -> bool:
        """By the store, in whole or in part."""
        return self.has("conflict", "newer_count", "kit", "stale")

    @property
    def outcome(self) -> Outcome:
        if self.step.set_aside:
            return _SET_ASIDE[self.step.set_aside]
        if self.step.is_line and self.after is None:
            return "pending"
        if self.is_skipped and not self.changed_level:
            return "skipped"
        return "changed" if self.changed_level or self.has("edited") else "unchanged"

    @property
    def message(self) -> str:
        step = self.step
        said = [
            _SAID[remark.what].format(
                sku=shown(step.sku),
                location=shown(step.location),
                on_hand=self.after,
                field=remark.field,
            )
            for remark in self.remarks
            if remark.what in _SAID
        ]
        return " ".join([*said, step.message] if step.message else said)


def row_outcomes(steps: Sequence[Step], result: ChunkResult | None) -> Iterator[RowOutcome]:
    remarks: dict[int, list[Remark]] = {}
    for remark in result.remarks if result else ():
        remarks.setdefault(remark.line - 1, []).append(remark)
    line = 0
    for step in steps:
        if result and step.is_line:
            yield RowOutcome(step, result.before[line], result.after[line], remarks.get(line, ()))
            line += 1
        else:
            yield RowOutcome(step)


class Tally:
    def __init__(self, options: ImportOptions, outline: Outline) -> None:
        self._report = report = ImportReport(
            options.id, options.dry_run, outline.rows, 0, [], [], [], 0, 0, 0, [], []
        )
        report.columns, report.new_locations = outline.columns, outline.new_locations
        report.changed = outline.changed_before
        report.warnings = outline.warnings[: limits.REPORT_ENTRIES]
        report.warning_count = len(outline.warnings)
        self._skipped_as_written: list[RowNote] = []
        self._omitted: list[LevelChange] = []

    def add(self, steps: Sequence[Step], result: ChunkResult | None) -> None:
        report = self._report
        # Most steps of a draft, or of an export that is sent back, have nothing to tell.
        telling = [step for step in steps if step.message or (result and step.is_line)]
        for done in row_outcomes(telling, result):
            step = done.step
            if step.set_aside == "error":
                self.add_error(_note(done))
            elif step.set_aside == "skipped" or done.is_skipped:
                report.skipped_count += 1
                report.conflict_count += done.has("conflict")
                _keep(self._skipped_as_written if step.set_aside else report.skipped, _note(done))
            elif (step.message and step.set_aside in (None, "done")) or done.has("counted"):
                report.warning_count += 1
                _keep(report.warnings, _note(done))
            if done.changed_level:
                self._add_change(done)
            if done.remarks:
                self._add_details(done)

    def add_error(self, note: RowNote) -> None:
        self._report.error_count += 1
        _keep(self._report.errors, note)

    def report(self) -> ImportReport:
        """Where a list is cut short, it keeps first what cannot be seen in the file."""
        report = self._report
        report.skipped = _in_order(report.skipped + self._skipped_as_written)
        report.changes = _in_order(self._omitted + report.changes)
        report.errors, report.warnings = _in_order(report.errors), _in_order(report.warnings)
        self._skipped_as_written, self._omitted = [], []
        return report

    def _add_change(self, done: RowOutcome) -> None:
        report, step = self._report, done.step
        report.changed += 1
        if report.dry_run:
            before = None if done.has("new") else done.before
            change = LevelChange(step.row, step.sku, step.location, before, done.after or 0)
            _keep(report.changes if step.row else self._omitted, change)

    def _add_details(self, done: RowOutcome) -> None:
        report, step = self._report, done.step
        for cell in step.details:
            if any((each.what, each.field) == ("edited", cell.field) for each in done.remarks):
                report.details_changed += 1
                if report.dry_run:
                    change = DetailChange(step.row, step.sku, cell.field, cell.value)
                    _keep(report.detail_changes, change)


def _note(done: RowOutcome) -> RowNote:
    return RowNote(done.step.row, done.message, done.step.sku or None)


def _keep(listed: list[T], item: T) -> None:
    if len(listed) < limits.REPORT_ENTRIES:
        listed.append(item)


def _in_order(listed: list[T]) -> list[T]:
    return sorted(listed[: limits.REPORT_ENTRIES], key=lambda item: item.row or 0)
