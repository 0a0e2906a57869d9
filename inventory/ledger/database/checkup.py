"""Looks Postgres over, and changes nothing."""

from collections.abc import AsyncIterator

from sqlalchemy import Connection, func, select, table
from sqlalchemy.exc import DBAPIError

from inventory.contract.findings import Finding, judged
from inventory.contract.refusals import Unavailable
from inventory.ledger.database import functions
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.migrate import revisions
from inventory.ledger.database.tables import SCHEMA
from inventory.ledger.subscribers import webhooks

_OLDEST_VERSION = 14
_LATE_SECONDS = 300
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
    async with ledger.transaction() as connection:
        schema = await connection.run_sync(_schema)
    yield schema
    if schema.level == "ok":
        yield await _backlog(ledger)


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


async def _backlog(ledger: Ledger) -> Finding:
    backlog = await webhooks.backlog(ledger)
    fact = f"webhooks with something to send: {backlog.waiting}"
    if backlog.waiting:
        fact += f"; the oldest has waited {backlog.oldest_seconds:.0f} s"
    advice = "See `waiting_since` in GET /v1/webhooks, and then that webhook's deliveries."
    return judged(backlog.oldest_seconds < _LATE_SECONDS, "warning", fact, advice)
