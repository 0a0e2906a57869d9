"""API keys. Only their digests are stored."""

import hashlib
import secrets
from collections.abc import Collection
from datetime import datetime

from msgspec import Struct
from sqlalchemy import ARRAY, LargeBinary, bindparam, delete, exists, func, select, update
from sqlalchemy.dialects.postgresql import Insert, insert

from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.statement import Statement
from inventory.ledger.database.tables import api_keys, stores


class Key(Struct):
    id: str
    store_id: int
    store: str
    role: str
    name: str | None
    created_at: datetime
    revoked_at: datetime | None


_KEYS = select(
    api_keys.c.digest,
    api_keys.c.id,
    api_keys.c.store_id,
    stores.c.name,
    api_keys.c.role,
    api_keys.c.name,
    api_keys.c.created_at,
    api_keys.c.revoked_at,
).join(stores)
_VALID = Statement(
    _KEYS.where(
        api_keys.c.digest == func.any(bindparam("digests", type_=ARRAY(LargeBinary))),
        api_keys.c.revoked_at.is_(None),
    )
)


def digest(secret: bytes) -> bytes:
    return hashlib.sha256(secret).digest()


async def create(ledger: Ledger, store_id: int, role: str, name: str | None = None) -> str:
    """Gives the new key's secret, which is not kept."""
    secret = _new_secret()
    await ledger.query(_insert(secret, store_id, role, name))
    return secret


async def create_first(ledger: Ledger, store_id: int) -> str | None:
    """Makes an admin key unless the store has one, revoked or not."""
    async with ledger.transaction() as connection:
        # Several processes may be starting for the first time together.
        await connection.execute(select(func.pg_advisory_xact_lock(store_id)))
        had_one = exists().where(api_keys.c.store_id == store_id, api_keys.c.role == "admin")
        if await connection.scalar(select(had_one)):
            return None
        secret = _new_secret()
        await connection.execute(_insert(secret, store_id, "admin", "first start"))
    return secret


async def set_from_environment(ledger: Ledger, store_id: int, secret: str | None) -> None:
    """Removes any other key that the environment gave, with its sessions.

    A revoked key stays revoked, and one that was made in another way stays as it is.
    """
    earlier = delete(api_keys).where(
        api_keys.c.store_id == store_id,
        api_keys.c.from_environment,
        api_keys.c.revoked_at.is_(None),
    )
    async with ledger.transaction() as connection:
        # Or two processes that start together with different keys would leave both working.
        await connection.execute(select(func.pg_advisory_xact_lock(store_id)))
        if secret:
            earlier = earlier.where(api_keys.c.digest != digest(secret.encode()))
            key = _insert(secret, store_id, "admin", "INVENTORY_ADMIN_KEY")
            await connection.execute(key.values(from_environment=True))
        await connection.execute(earlier)


async def valid(ledger: Ledger, digests: Collection[bytes]) -> dict[bytes, Key]:
    rows = await ledger.fetch(_VALID, digests=list(digests))
    return {row[0]: Key(*row[1:]) for row in rows}


async def every(ledger: Ledger) -> list[Key]:
    rows = await ledger.query(_KEYS.order_by(stores.c.name, api_keys.c.created_at))
    return [Key(*row[1:]) for row in rows]


async def revoke(ledger: Ledger, id_or_secret: str) -> bool:
    """False when there is no such key."""
    statement = (
        update(api_keys)
        .where(
            (api_keys.c.id == id_or_secret) | (api_keys.c.digest == digest(id_or_secret.encode()))
        )
        .values(revoked_at=func.coalesce(api_keys.c.revoked_at, func.now()))
        .returning(api_keys.c.id)
    )
    return bool(await ledger.query(statement))


def _new_secret() -> str:
    return f"inv_{secrets.token_hex(24)}"


def _insert(secret: str, store_id: int, role: str, name: str | None) -> Insert:
    # The id is public, and is not derived from the secret, which an operator may have chosen.
    return (
        insert(api_keys)
        .values(
            id=f"key_{secrets.token_hex(6)}",
            digest=digest(secret.encode()),
            store_id=store_id,
            role=role,
            name=name,
        )
        .on_conflict_do_nothing(index_elements=[api_keys.c.digest])
    )
