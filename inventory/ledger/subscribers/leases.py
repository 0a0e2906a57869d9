"""Which process sends to which webhook. A lease holds no connection while an endpoint is slow."""

from collections.abc import Collection
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import ARRAY, BigInteger, bindparam, distinct, func, select, update

from inventory.contract import limits
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.statement import Statement
from inventory.ledger.database.tables import stores
from inventory.ledger.database.webhook_tables import (
    BEHIND,
    FIRST_PENDING,
    OF_ITS_STORE,
    deliveries,
    webhooks,
)

_RETRY_IS_DUE = FIRST_PENDING.with_only_columns(
    deliveries.c.next_attempt_at <= func.now()
).scalar_subquery()
_DUE = (webhooks.c.leased_until <= func.now()) & func.coalesce(_RETRY_IS_DUE, BEHIND)
_SURVEY = Statement(
    select(
        func.array_agg(webhooks.c.key).filter(_DUE),
        func.array_agg(distinct(webhooks.c.store_id)).filter(~webhooks.c.alerts_only),
    ).join_from(webhooks, stores, OF_ITS_STORE)
)

_NAMED = webhooks.c.key == func.any(bindparam("keys", type_=ARRAY(BigInteger)))
_HELD = webhooks.c.leased_by == bindparam("by")
# Passes over rows that are locked, such as one that is being deleted with a long log.
_UNLOCKED = select(webhooks.c.key).where(_NAMED).with_for_update(skip_locked=True, key_share=True)
_LEASING = (
    update(webhooks)
    .where(webhooks.c.key.in_(_UNLOCKED.correlate(None)))
    .values(leased_until=func.now() + timedelta(seconds=limits.LEASE_SECONDS))
)
_TAKE = Statement(
    _LEASING.where(webhooks.c.leased_until <= func.now())
    .values(leased_by=bindparam("by"))
    .returning(webhooks.c.key)
)
_RENEW = Statement(_LEASING.where(_HELD))
_RELEASE = Statement(
    update(webhooks).where(_NAMED, _HELD).values(leased_by=None, leased_until=func.now())
)


class Lease(NamedTuple):
    key: int
    store_id: int
    id: str
    url: str
    secret: str
    types: list[str]
    position: int
    retrying: bool


_LEASES = Statement(select(*webhooks.c[Lease._fields[:-1]], _RETRY_IS_DUE).where(_NAMED))


async def survey(ledger: Ledger) -> tuple[list[int], set[int]]:
    """The webhooks that are due, and the stores that have one for more than alerts."""
    [(due, busy_stores)] = await ledger.fetch(_SURVEY)
    return due or [], set(busy_stores or ())


async def take(ledger: Ledger, sender: str, keys: Collection[int]) -> list[Lease]:
    # Its own statement, so that what follows sees all that the last holder recorded.
    taken = await ledger.fetch(_TAKE, by=sender, keys=list(keys))
    if not taken:
        return []
    rows = await ledger.fetch(_LEASES, keys=[row.key for row in taken])
    if early := [row.key for row in rows if row[-1] is False]:
        await release(ledger, sender, early)
    return [Lease._make([*row[:-1], bool(row[-1])]) for row in rows if row.key not in early]


async def renew(ledger: Ledger, sender: str, keys: Collection[int]) -> None:
    await ledger.fetch(_RENEW, by=sender, keys=list(keys))


async def release(ledger: Ledger, sender: str, keys: Collection[int]) -> None:
    await ledger.fetch(_RELEASE, by=sender, keys=list(keys))
