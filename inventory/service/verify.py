"""Checks a store while it is in use: the ledger against itself, and Redis against the ledger."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import msgspec

from inventory.contract.journal import Entry, rows
from inventory.contract.records import STOCK, STORE
from inventory.contract.refusals import Unavailable
from inventory.engine import working_set
from inventory.engine.connection import Engine
from inventory.ledger import audit
from inventory.ledger.database.connection import Ledger
from inventory.ledger.write_path import recall

_ATTEMPTS = 5
_DOUBTS = {
    "missing_keys": "it holds nothing for the store",
    "below_floor": "the store changes too fast",
    "backlog": "the ledger is too far behind it",
}


@dataclass
class Report:
    differences: list[str]
    """Each in words."""
    uncompared: str = ""
    """Why some or all of Redis could not be compared. No write is decided on a stale one."""
    unreachable: bool = False


async def verify(engine: Engine, ledger: Ledger, store_id: int) -> Report:
    report = Report(await audit.differences(ledger, store_id))
    head = (await recall(ledger, store_id, [])).head
    try:
        async for names in working_set.record_names(engine, head):
            await _compare(engine, ledger, store_id, names, report)
        if not (head.starting or report.uncompared):  # There may have been no names.
            await _compare(engine, ledger, store_id, [], report)
    except Unavailable as error:
        report.uncompared, report.unreachable = f"{error.cause} ({error.error})", True
    report.differences = list(dict.fromkeys(report.differences))
    return report


async def _compare(
    engine: Engine, ledger: Ledger, store_id: int, names: list[str], report: Report
) -> None:
    for _ in range(_ATTEMPTS):
        recalled = await recall(ledger, store_id, names)
        found = await working_set.inspect(engine, recalled.head, names)
        if found.doubt not in ("below_floor", "backlog"):  # Those mean that the recall was slow.
            break
    if found.doubt:
        report.uncompared = _DOUBTS.get(found.doubt, f"what it holds is stale ({found.doubt})")
        return
    expected = {
        name: text and msgspec.json.decode(text)
        for name, text in msgspec.json.decode(recalled.records).items()
    }
    _overlay(expected, found.uncommitted)
    report.differences += [
        f"{name!r} is {_shown(held)} in Redis, but {_shown(expected[name])} in the ledger"
        for name, text in zip(names, found.records, strict=True)
        if text and (held := msgspec.json.decode(text)) != expected[name]
    ]


def _overlay(records: dict[str, Any], entries: Sequence[Entry]) -> None:
    """Makes the recalled records what they will be once the entries are committed."""
    for entry in entries:
        body = msgspec.json.decode(entry.rest)
        records |= {row["name"]: row["record"] for row in body.get("records", ())}
        for row in body.get("skus", ()):
            name = STOCK + row["sku"]
            records[name] = row["record"] | {"levels": (records.get(name) or {}).get("levels", {})}
        for row in rows(entry, "levels"):
            name, location = STOCK + row.pop("sku"), row.pop("location")
            if record := records.get(name):
                record["levels"][location] = {key: json.loads(cell) for key, cell in row.items()}
        if store := records.get(STORE):
            [store["settings"]] = body.get("settings", [store["settings"]])
            places = {each["code"]: each for each in store["locations"] + body.get("locations", [])}
            store["locations"] = sorted(places.values(), key=itemgetter("priority", "number"))


def _shown(record: object) -> str:
    return json.dumps(record, sort_keys=True, ensure_ascii=False) if record else "absent"
