"""Turns what callers send about stock and its rules into requests for the scripts in lua/."""

from collections.abc import Iterable
from typing import Any

from msgspec import UNSET
from msgspec.structs import asdict

from inventory.contract import requests
from inventory.contract.fields import milliseconds
from inventory.contract.records import MOVED, OPERATION, STOCK, STORE, Policy
from inventory.contract.refusals import invalid
from inventory.writes.commands import Command, as_lines, fingerprint, summed

_DEFAULT_POLICY = asdict(Policy(low_stock_threshold=-1))


def restock(body: requests.Restock, actor: str) -> Command:
    lines = _by_level((line.sku, line.location, line.quantity) for line in body.lines)
    return _operation("restock", body.id, lines, actor, reason=body.reason)


def adjust(body: requests.Adjust, actor: str) -> Command:
    for at, line in enumerate(body.lines):
        if line.delta == 0:
            raise invalid(f"lines[{at}].delta", "zero changes nothing")
    lines = _by_level((line.sku, line.location, line.delta) for line in body.lines)
    return _operation("adjust", body.id, lines, actor, reason=body.reason)


def transfer(body: requests.Transfer, actor: str) -> Command:
    if body.source == body.to:
        raise invalid("to", "the same location as `from`")
    lines = [asdict(line) for line in as_lines(summed(body.lines))]
    route = {"from": body.source, "to": body.to}
    return _operation("transfer", body.id, lines, actor, reason=body.reason, **route)


def count(body: requests.Count, actor: str, *, for_import: bool = False) -> Command:
    """An import's ids are its own. It skips conflicts and kits, and is not told the stock."""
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
    route = "import" if for_import else "count"
    command = _operation(
        route, body.id, list(lines.values()), actor, reason=body.reason, as_of_ms=as_of_ms
    )
    command.script = "count"
    command.request.update(lenient=for_import, quiet=for_import)
    if as_of_ms is not None:
        since = (f"{MOVED}{as_of_ms}\t{sku}\t{location}" for sku, location in lines)
        command.recall = [*command.recall, *since]
    return command


def set_policy(sku: str, body: requests.SetPolicy) -> Command:
    given = {field: value for field, value in asdict(body).items() if value is not UNSET}
    if "components" in given:
        given["components"] = as_lines(summed(given["components"] or ()))
    clear = [field for field, value in given.items() if value == _DEFAULT_POLICY[field]]
    changed = {field: value for field, value in given.items() if field not in clear}
    request = {"sku": sku, "set": changed, "clear": clear}
    return Command("set_policy", request, (STORE, STOCK + sku))


def set_location(code: str, body: requests.SetLocation, *, if_absent: bool = False) -> Command:
    request = {"location": {"code": code, **asdict(body)}, "if_absent": if_absent}
    return Command("set_location", request, (STORE,))


def set_store(body: requests.SetStore) -> Command:
    given = {field: value for field, value in asdict(body).items() if value is not UNSET}
    return Command("set_store", {**given, "no_rate_limit": body.rate_limit is None}, (STORE,))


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
