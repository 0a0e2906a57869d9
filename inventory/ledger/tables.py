"""The ledger's tables, for queries. A test holds them against the migrations."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    DateTime,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    cast,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB

SCHEMA = "inventory"
metadata = MetaData(schema=SCHEMA)
functions = func.inventory

Id = Text(collation="C")
Time = DateTime(timezone=True)


def milliseconds(time: ColumnElement[Any]) -> ColumnElement[int]:
    return cast(func.extract("epoch", time) * 1000, BigInteger)


def _store_id() -> Column[int]:
    return Column("store_id", BigInteger, primary_key=True)


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


stores = Table(
    "stores",
    metadata,
    Column("id", BigInteger, primary_key=True),
    Column("name", Id, nullable=False, unique=True),
    _required("generation", Text),
    _required("start_seq", BigInteger),
    _required("seq", BigInteger),
    _required("token", Text),
    _required("at_ms", BigInteger),
    _required("last_movement", BigInteger),
    _required("last_event", BigInteger),
    _required("changed_at", Time),
)

tokens = Table(
    "tokens",
    metadata,
    _store_id(),
    Column("seq", BigInteger, primary_key=True),
    _required("token", Text),
    _required("committed_at", Time),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Id, primary_key=True),
    Column("digest", LargeBinary, nullable=False, unique=True),
    Column("store_id", ForeignKey(stores.c.id), nullable=False),
    _required("role", Text),
    Column("name", Text),
    _required("created_at", Time),
    Column("revoked_at", Time),
)

locations = Table(
    "locations",
    metadata,
    _store_id(),
    Column("code", Id, primary_key=True),
    _required("priority", Integer),
)

skus = Table(
    "skus",
    metadata,
    _store_id(),
    Column("sku", Id, primary_key=True),
    _required("low_stock_threshold", BigInteger),
)

levels = Table(
    "levels",
    metadata,
    _store_id(),
    Column("sku", Id, primary_key=True),
    Column("location", Id, primary_key=True),
    _required("on_hand", BigInteger),
    _required("reserved", BigInteger),
)

reservations = Table(
    "reservations",
    metadata,
    _store_id(),
    Column("order_id", Id, primary_key=True),
    _required("state", Text),
    Column("expires_at", Time),
    _required("record", JSONB),
    Index("reservations_due", "expires_at", "store_id", postgresql_where=text("state = 'held'")),
)

operations = Table(
    "operations",
    metadata,
    _store_id(),
    Column("key", Id, primary_key=True),
    _required("fingerprint", Text),
)

movements = Table(
    "movements",
    metadata,
    _store_id(),
    Column("id", BigInteger, primary_key=True),
    _required("at", Time),
    _required("on_hand_delta", BigInteger),
    _required("reserved_delta", BigInteger),
    _required("sku", Id),
    Column("location", Id),
    _required("kind", Text),
    Column("order_id", Id),
    Column("reason", Text),
    _required("actor", Text),
    Index("movements_by_sku", "store_id", "sku", "id"),
)

events = Table(
    "events",
    metadata,
    _store_id(),
    Column("id", BigInteger, primary_key=True),
    _required("at", Time),
    _required("type", Text),
    _required("fields", JSONB),
)

alert_cursors = Table("alert_cursors", metadata, _store_id(), _required("last_sent", BigInteger))
