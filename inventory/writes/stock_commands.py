"""Turns what callers send about stock and its rules into requests for the scripts in lua/."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import UNSET, Struct
from msgspec.structs import asdict

from inventory.contract import requests
from inventory.contract.answers import Policy
from inventory.contract.fields import milliseconds
from inventory.contract.plans import Cell, Step
from inventory.contract.records import MOVED, OPERATION, STOCK, STORE
from inventory.contract.refusals import invalid
from inventory.writes.commands import Command, as_lines, fingerprint, summed

# What a record means by leaving a field out. It always holds the threshold.
_POLICY_DEFAULTS = asdict(Policy()) | {"low_stock_threshold": UNSET}


def restock(body: requests.Restock, actor: str) -> Command:
    lines = _by_level((line.sku, line.location, line.quantity) for line in body.lines)
    return _operation("restock", body.id, lines, actor, **_circumstances(body))


def adjust(body: requests.Adjust, actor: str) -> Command:
    for at, line in enumerate(body.lines):
        if line.delta == 0:
            raise invalid(f"lines[{at}].delta", "zero changes nothing")
    lines = _by_level((line.sku, line.location, line.delta) for line in body.lines)
    return _operation("adjust", body.id, lines, actor, **_circumstances(body))


def transfer(body: requests.Transfer, actor: str) -> Command:
    if body.source == body.to:
        raise invalid("to", "the same location as `from`")
    lines = [asdict(line) for line in as_lines(summed(body.lines))]
    route = {"from": body.source, "to": body.to}
    return _operation("transfer", body.id, lines, actor, **_circumstances(body), **route)


def count(body: requests.Count, actor: str) -> Command:
    lines: dict[tuple[str, str], dict[str, Any]] = {}
    for at, line in enumerate(body.lines):
        if (line.sku, line.location) in lines:
            raise invalid(f"lines[{at}]", f"{line.sku} at {line.location} is counted twice")
        if line.expected_on_hand is UNSET and not body.as_of:
            raise invalid(
                f"lines[{at}].expected_on_hand", "required without `as_of`; null overrides"
            )
        lines[line.sku, line.location] = {
            **asdict(line),
            "expected_on_hand": None if line.expected_on_hand is UNSET else line.expected_on_hand,
        }
    as_of_ms = milliseconds(body.as_of)
    command = _operation(
        "count", body.id, list(lines.values()), actor, reason=body.reason, as_of_ms=as_of_ms
    )
    if as_of_ms is not None:
        command.recall = [*command.recall, *(_moved(as_of_ms, sku) for sku, _ in lines)]
    return command


class _ImportLine(Struct, omit_defaults=True, gc=False):
    sku: str
    location: str
    units: int | None = None
    expected_on_hand: int | None = None
    as_of_ms: int | None = None
    details: Sequence[Cell] | None = None
    has_unshipped: bool = False


def import_chunk(
    import_id: str,
    operation: str,
    steps: Sequence[Step],
    actor: str,
    reason: str,
    *,
    received: bool,
) -> Command:
    """A plan never changes, so a chunk's content needs no fingerprint of its own."""
    lines = [
        _ImportLine(
            step.sku,
            step.location,
            step.units,
            step.expected_on_hand,
            step.as_of_ms,
            step.details or None,
            step.has_unshipped,
        )
        for step in steps
    ]
    request = {
        "id": import_id,
        "operation": operation,
        "fingerprint": "planned",
        "lines": lines,
        "actor": actor,
        "reason": reason,
        "received": received,
    }
    timed = [] if received else [step for step in steps if step.as_of_ms is not None]
    moved = (_moved(step.as_of_ms, step.sku) for step in timed)
    recall = [OPERATION + operation, STORE, *moved]
    return Command("import", request, recall, len(lines), [step.sku for step in steps])


def set_policy(sku: str, body: requests.SetPolicy) -> Command:
    request = {"sku": sku, **_change(body, _POLICY_DEFAULTS)}
    return Command("set_policy", request, (STORE, STOCK + sku))


def set_location(code: str, body: requests.SetLocation, *, if_absent: bool = False) -> Command:
    request = {"code": code, "if_absent": if_absent, **_change(body, {})}
    return Command("set_location", request, (STORE,))


def set_store(body: requests.SetStore) -> Command:
    request = {**_given(body), "no_rate_limit": body.rate_limit is None}
    return Command("set_store", request, (STORE,))


def _moved(since_ms: int | None, sku: str) -> str:
    return f"{MOVED}{since_ms}\t{sku}"


def _given(body: Struct) -> dict[str, Any]:
    return {field: value for field, value in asdict(body).items() if value is not UNSET}


def _change(body: Struct, defaults: Mapping[str, object]) -> dict[str, Any]:
    """As lua/lib/fields.lua takes it. A field that is null or has its default is not stored."""
    given = _given(body)
    expected = given.pop("expected", None)
    if "components" in given:
        given["components"] = as_lines(summed(given["components"] or ()))
    clear = [field for field, value in given.items() if value in (None, defaults.get(field))]
    return {
        "set": {field: value for field, value in given.items() if field not in clear},
        "clear": clear,
        "expected": _change(expected, defaults) if expected and _given(expected) else None,
    }


def _circumstances(body: requests.Restock | requests.Adjust | requests.Transfer) -> dict[str, Any]:
    return {"reason": body.reason, "happened_ms": milliseconds(body.happened_at)}


def _by_level(changes: Iterable[tuple[str, str, int]]) -> list[dict[str, Any]]:
    deltas: dict[tuple[str, str], int] = {}
    for sku, location, delta in changes:
        deltas[sku, location] = deltas.get((sku, location), 0) + delta
    return [
        {"sku": sku, "location": location, "delta": delta}
        for (sku, location), delta in deltas.items()
    ]


def _operation(
    route: str, operation_id: str, lines: list[dict[str, Any]], actor: str, **options: object
) -> Command:
    operation = f"{route}\t{operation_id}"
    in_order = sorted(lines, key=lambda line: (line["sku"], line.get("location")))
    request = {
        "id": operation_id,
        "operation": operation,
        "fingerprint": fingerprint(lines=in_order, **options),
        "lines": lines,
        "actor": actor,
        **options,
    }
    skus = [line["sku"] for line in lines]
    return Command(route, request, (OPERATION + operation, STORE), len(lines), skus)
