"""Looks Postgres over, and leaves it as it was."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator

from sqlalchemy import Connection, func, select, table, text
from sqlalchemy.exc import DBAPIError

from inventory.contract import limits
from inventory.contract.findings import Finding, judged
from inventory.contract.refusals import Unavailable
from inventory.ledger import clock, probe
from inventory.ledger.database import functions
from inventory.ledger.database.connection import Ledger, TooSlow, WritesRefused
from inventory.ledger.database.migrate import revisions
from inventory.ledger.database.tables import SCHEMA
from inventory.ledger.subscribers import webhooks

_OLDEST_VERSION = 14
_LATE_SECONDS = 300
_OVERDUE_MS = 10_000
_WATCH_SECONDS = 3.0
_IS_IT_RUNNING = "See that `inventory serve` is running, and then read its log."
_LATEST_HOLD = text("""
SELECT (extract(epoch FROM inventory.clock() - min(expires_at)) * 1000)::bigint
FROM inventory.reservations WHERE state = 'held'
""")
_CURSORS = text("""
SELECT name, 'covering backorders', sku, record ->> 'cover'
FROM inventory.stores JOIN inventory.skus ON store_id = id WHERE cover_pass IS NOT NULL
UNION ALL
SELECT name, 'reviewing kits', sku, record ->> 'kit_pass'
FROM inventory.stores JOIN inventory.skus ON store_id = id WHERE kit_pass IS NOT NULL
UNION ALL
SELECT name, 'reviewing SKUs', '', settings ->> 'review'
FROM inventory.stores WHERE settings ? 'review'
""")
_MUST_BE_ON = {
    "fsync": "a power cut can lose answered orders",
    "full_page_writes": "a power cut can corrupt the ledger, unless the storage never tears a page",
    "autovacuum": "every order leaves dead rows behind, and writes slow down",
}


async def findings(ledger: Ledger) -> AsyncIterator[Finding]:
    try:
        async for found in _findings(ledger):
            yield found._replace(fact=f"Postgres: {found.fact}")
    except Unavailable as error:
        advice = "Check INVENTORY_DATABASE_URL, and that it names a primary which is running."
        yield Finding("problem", f"Postgres: does not answer ({error.error})", advice)
    except DBAPIError as error:
        advice = f"Give the user rights on the schema {SCHEMA}, and run `inventory migrate`."
        yield Finding("problem", f"Postgres: refuses a query ({error.orig})", advice)


async def _findings(ledger: Ledger) -> AsyncIterator[Finding]:
    recent = int(await _setting(ledger, "server_version_num")) >= _OLDEST_VERSION * 10_000
    version = f"version {await _setting(ledger, 'server_version')}"
    yield judged(recent, "problem", version, f"Upgrade to Postgres {_OLDEST_VERSION} or newer.")
    for name, risk in _MUST_BE_ON.items():
        value = await _setting(ledger, name)
        advice = f"Turn it on. Without it, {risk}."
        yield judged(
            value == "on", "problem" if name == "fsync" else "warning", f"{name} is {value}", advice
        )
    yield await _standbys(ledger)
    async with ledger.transaction(seconds=None) as connection:
        schema = await connection.run_sync(_schema)
    yield schema
    if schema.level == "ok":
        for check in (_write, _clock, _overdue_holds, _follow_ups, _backlog, _disabled_webhooks):
            yield await check(ledger)


async def _setting(ledger: Ledger, name: str) -> str:
    [(value,)] = await ledger.query(select(func.current_setting(name)))
    return str(value)


async def _standbys(ledger: Ledger) -> Finding:
    [(count,)] = await ledger.query(select(func.count()).select_from(table("pg_stat_replication")))
    if not count:
        return Finding("ok", "no standbys, so the ledger is as safe as its disk and backups")
    named = await _setting(ledger, "synchronous_standby_names")
    waits = bool(named) and await _setting(ledger, "synchronous_commit") != "local"
    advice = (
        "A failover can lose answered orders. Set synchronous_standby_names, with "
        "synchronous_commit on, or never promote these."
    )
    fact = f"standbys: {count}; commits {'wait' if waits else 'do not wait'} for them"
    return judged(waits, "warning", fact, advice)


def _schema(connection: Connection) -> Finding:
    current, known = revisions(connection)
    if current == known[0] and not functions.are_current(connection):
        return Finding("problem", "the functions are another release's", "Run `inventory migrate`.")
    fact = f"the schema is at revision {current or 'none'}, and this release needs {known[0]}"
    newer = current and current not in known
    advice = "Upgrade inventory." if newer else "Run `inventory migrate`."
    return judged(current == known[0], "problem", fact, advice)


async def _write(ledger: Ledger) -> Finding:
    try:
        await probe.try_write(ledger)
    except (WritesRefused, TooSlow) as error:
        advice = (
            "Look for a full disk, a read-only setting, a locked table or an absent synchronous "
            "standby. Writes get 503 meanwhile."
        )
        return Finding("problem", f"takes no write ({error.error})", advice)
    return Finding("ok", "takes a write")


async def _clock(ledger: Ledger) -> Finding:
    before_ms, now_ms, after_ms = _our_ms(), await clock.now_ms(ledger), _our_ms()
    off_ms = max(now_ms - after_ms, before_ms - now_ms, 0)
    if off_ms > limits.FUTURE_MS:
        side = "ahead of" if now_ms > after_ms else "behind"
        advice = "Set whichever is wrong. Holds, locks and counts all go by Postgres's."
        return Finding("problem", f"its clock is {off_ms // 1000} s {side} this machine's", advice)
    if ahead := [ahead_ms for _, _, ahead_ms in await clock.stores_ahead(ledger)]:
        fact = f"its clock went back: stores up to {max(ahead) // 1000} s ahead of it: {len(ahead)}"
        return Finding("warning", fact, "A running service sets them right within seconds.")
    return Finding("ok", "its clock agrees with this machine's")


def _our_ms() -> int:
    return round(time.time() * 1000)


async def _overdue_holds(ledger: Ledger) -> Finding:
    [(late_ms,)] = await ledger.query(_LATEST_HOLD)
    if not late_ms or late_ms < _OVERDUE_MS:
        return Finding("ok", "no hold is overdue")
    return Finding("warning", f"a hold is {late_ms // 1000} s overdue", _IS_IT_RUNNING)


async def _follow_ups(ledger: Ledger) -> Finding:
    """Work is stuck when none of a store's cursors of one kind moves while we watch."""
    stuck, give_up = await _cursors(ledger), time.monotonic() + _WATCH_SECONDS
    while stuck and time.monotonic() < give_up:
        await asyncio.sleep(_WATCH_SECONDS / 10)
        now = await _cursors(ledger)
        stuck = {work: places for work, places in stuck.items() if places <= now[work]}
    if not stuck:
        return Finding("ok", "no follow-up work is stuck")
    named = ", ".join(f"{kind} in the store {store}" for store, kind in sorted(stuck))
    fact = f"follow-up work has not moved for {_WATCH_SECONDS:.0f} s: {named}"
    return Finding("warning", fact, _IS_IT_RUNNING)


async def _cursors(ledger: Ledger) -> dict[tuple[str, str], set[tuple[str, str]]]:
    cursors = defaultdict[tuple[str, str], set[tuple[str, str]]](set)
    for store, kind, sku, cursor in await ledger.query(_CURSORS):
        cursors[store, kind].add((sku, cursor))
    return cursors


async def _backlog(ledger: Ledger) -> Finding:
    backlog = await webhooks.backlog(ledger)
    fact = f"webhooks with something to send: {backlog.waiting}"
    if backlog.waiting:
        fact += f"; the oldest has waited {backlog.oldest_seconds:.0f} s"
    advice = "See `waiting_since` in GET /v1/webhooks, and then that webhook's deliveries."
    return judged(backlog.oldest_seconds < _LATE_SECONDS, "warning", fact, advice)


async def _disabled_webhooks(ledger: Ledger) -> Finding:
    disabled = (await webhooks.backlog(ledger)).disabled
    advice = "See `disabled_at` in GET /v1/webhooks. Mend the endpoint and enable it, or delete it."
    return judged(not disabled, "warning", f"webhooks disabled by a 410: {disabled}", advice)
