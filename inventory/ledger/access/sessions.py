"""Browsers that are signed in to the dashboard. A session lasts only while its key does."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import delete, select
from sqlalchemy.dialects.postgresql import insert

from inventory.ledger.access.keys import digest
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.tables import Time, api_keys, functions, sessions, stores

_NOW = functions.clock(type_=Time)


class Session(NamedTuple):
    key_id: str
    role: str
    store_id: int
    store: str
    now: datetime
    """The ledger's time, which is what deadlines on a page are measured from."""


async def start(ledger: Ledger, token: str, key_id: str, length: timedelta) -> None:
    await ledger.query(delete(sessions).where(sessions.c.expires_at <= _NOW))
    await ledger.query(
        insert(sessions)
        .values(digest=digest(token.encode()), key_id=key_id, expires_at=_NOW + length)
        .on_conflict_do_nothing()
    )


async def find(ledger: Ledger, token: str) -> Session | None:
    rows = await ledger.query(
        select(api_keys.c.id, api_keys.c.role, stores.c.id, stores.c.name, _NOW)
        .select_from(sessions.join(api_keys).join(stores))
        .where(sessions.c.digest == digest(token.encode()), sessions.c.expires_at > _NOW)
        .where(api_keys.c.revoked_at.is_(None))
    )
    return Session(*rows[0]) if rows else None


async def end(ledger: Ledger, token: str) -> None:
    await ledger.query(delete(sessions).where(sessions.c.digest == digest(token.encode())))
