"""Which process sends to which webhook. A lease holds no connection while an endpoint is slow."""

from collections.abc import Collection
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import ARRAY, BigInteger, bindparam, case, distinct, func, select, update

from inventory.contract import limits
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.statement import Statement
from inventory.ledger.database.tables import stores
from inventory.ledger.database.webhook_tables import (
    BEHIND,
    ENABLED,
    FIRST_RESENT,
    FIRST_RETRY,
    OF_ITS_STORE,
    SECRETS,
    deliveries,
    webhooks,
)

_ID_IF_DUE = case((deliveries.c.next_attempt_at <= func.now(), deliveries.c.id))
_DUE_DELIVERY = func.coalesce(
    FIRST_RETRY.with_only_columns(_ID_IF_DUE).scalar_subquery(),
    FIRST_RESENT.with_only_columns(_ID_IF_DUE).scalar_subquery(),
)
_HELD_BACK = FIRST_RETRY.with_only_columns(deliveries.c.id).scalar_subquery().is_not(None)
_HAS_WORK = ENABLED & (_DUE_DELIVERY.is_not(None) | (BEHIND & ~_HELD_BACK))
_DUE = (webhooks.c.leased_until <= func.now()) & _HAS_WORK
_SURVEY = Statement(
    select(
        func.array_agg(webhooks.c.key).filter(_DUE),
        func.array_agg(distinct(webhooks.c.store_id)).filter(ENABLED & ~webhooks.c.alerts_only),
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
    types: list[str]
    position: int
    secrets: list[str]
    due_delivery: int | None
    """Without one, it is the turn of new events."""


_LEASES = Statement(
    select(*webhooks.c[Lease._fields[:-2]], SECRETS, _DUE_DELIVERY)
    .join_from(webhooks, stores, OF_ITS_STORE)
    .where(_NAMED, _HAS_WORK)
)


async def survey(ledger: Ledger) -> tuple[list[int], set[int]]:
    """The webhooks that are due, and the stores that have one for more than alerts."""
    [(due, busy_stores)] = await ledger.fetch(_SURVEY)
    return due or [], set(busy_stores or ())


async def take(ledger: Ledger, sender: str, keys: Collection[int]) -> list[Lease]:
    # Its own statement, so that what follows sees all that the last holder recorded.
    taken = {row.key for row in await ledger.fetch(_TAKE, by=sender, keys=list(keys))}
    if not taken:
        return []
    found = [Lease(*row) for row in await ledger.fetch(_LEASES, keys=list(taken))]
    if early := taken - {lease.key for lease in found}:
        await release(ledger, sender, early)
    return found


async def renew(ledger: Ledger, sender: str, keys: Collection[int]) -> None:
    await ledger.fetch(_RENEW, by=sender, keys=list(keys))


async def release(ledger: Ledger, sender: str, keys: Collection[int]) -> None:
    await ledger.fetch(_RELEASE, by=sender, keys=list(keys))
