"""The ledger's tables, for queries. A test holds them against the migrations."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Computed,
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
from sqlalchemy.dialects.postgresql import ARRAY, INT8MULTIRANGE, JSONB

SCHEMA = "inventory"
metadata = MetaData(schema=SCHEMA)
functions = func.inventory

Id = Text(collation="C")
Time = DateTime(timezone=True)


def milliseconds(time: ColumnElement[Any]) -> ColumnElement[int]:
    return cast(func.extract("epoch", time) * 1000, BigInteger)


def store_id() -> Column[int]:
    return Column("store_id", BigInteger, primary_key=True)


def required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


stores = Table(
    "stores",
    metadata,
    Column("id", BigInteger, primary_key=True),
    Column("name", Id, nullable=False, unique=True),
    required("generation", Text),
    required("start_seq", BigInteger),
    required("seq", BigInteger),
    required("token", Text),
    required("at_ms", BigInteger),
    required("settings", JSONB),
    required("last_order", BigInteger),
    required("last_movement", BigInteger),
    required("last_event", BigInteger),
    required("last_alert", BigInteger),
    required("changed_at", Time),
)

tokens = Table(
    "tokens",
    metadata,
    store_id(),
    Column("seq", BigInteger, primary_key=True),
    required("token", Text),
    required("committed_at", Time),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Id, primary_key=True),
    Column("digest", LargeBinary, nullable=False, unique=True),
    Column("store_id", ForeignKey(stores.c.id), nullable=False),
    required("role", Text),
    Column("name", Text),
    required("created_at", Time),
    Column("revoked_at", Time),
)

locations = Table(
    "locations",
    metadata,
    store_id(),
    Column("code", Id, primary_key=True),
    required("number", Integer),
    required("priority", Integer),
    Column("name", Text),
    required("sellable", Boolean),
    required("explicit_only", Boolean),
)

skus = Table(
    "skus",
    metadata,
    store_id(),
    Column("sku", Id, primary_key=True),
    required("policy", JSONB),
    Column("backordered", BigInteger),
    Column("low", Boolean),
    Column("out", Boolean),
    Column("kits", Integer),
    Column("cover", JSONB),
    Index("skus_low", "store_id", "sku", postgresql_where=text("low")),
    Index("skus_out", "store_id", "sku", postgresql_where=text("out")),
    Index("skus_to_cover", "store_id", "sku", postgresql_where=text("cover IS NOT NULL")),
)

levels = Table(
    "levels",
    metadata,
    store_id(),
    Column("sku", Id, primary_key=True),
    Column("location", Id, primary_key=True),
    required("on_hand", BigInteger),
    required("reserved", BigInteger),
    Column("counted_ms", BigInteger),
    Column("short", Boolean, Computed("(on_hand < reserved)"), nullable=False),
    Index("levels_by_location", "location", "store_id", "sku"),
    Index("levels_short", "store_id", "sku", postgresql_where=text("short")),
)

reservations = Table(
    "reservations",
    metadata,
    store_id(),
    Column("order_id", Id, primary_key=True),
    required("number", BigInteger),
    Column("expires_at", Time),
    required("state", Id),
    Column("customer_id", Id),
    required("movement_ids", INT8MULTIRANGE),
    required("names", ARRAY(Id)),
    required("record", Text),
    Index("reservations_due", "expires_at", "store_id", postgresql_where=text("state = 'held'")),
    Index("reservations_by_state", "store_id", "state", "number"),
    Index("reservations_by_customer", "store_id", "customer_id", "number"),
    Index("reservations_open", "names", postgresql_using="gin"),
    Index("reservations_closed", "names", postgresql_using="gin"),
)

backorders = Table(
    "backorders",
    metadata,
    store_id(),
    Column("sku", Id, primary_key=True),
    Column("ticket", BigInteger, primary_key=True),
    required("order_id", Id),
)

operations = Table(
    "operations",
    metadata,
    store_id(),
    Column("key", Id, primary_key=True),
    required("fingerprint", Text),
    Column("result", JSONB),
)

movements = Table(
    "movements",
    metadata,
    store_id(),
    Column("id", BigInteger, primary_key=True),
    required("at", Time),
    required("on_hand_delta", BigInteger),
    required("reserved_delta", BigInteger),
    required("sku", Id),
    Column("location", Id),
    required("kind", Text),
    Column("order_id", Id),
    Column("reason", Text),
    required("actor", Text),
    Column("shipped_at", Time),
    Index("movements_by_sku", "store_id", "sku", "id"),
    Index("movements_without_order", "store_id", "sku", "id"),
    Index("movements_by_kind", "store_id", "kind", "id"),
)

events = Table(
    "events",
    metadata,
    store_id(),
    Column("last_id", BigInteger, primary_key=True),
    required("first_id", BigInteger),
    required("at", Time),
    required("has_alerts", Boolean),
    required("items", Text),
    Index("events_with_alerts", "store_id", "last_id", postgresql_where=text("has_alerts")),
)

alert_cursors = Table("alert_cursors", metadata, store_id(), required("last_sent", BigInteger))

imports = Table(
    "imports",
    metadata,
    store_id(),
    Column("id", Id, primary_key=True),
    required("fingerprint", Text),
    required("locations", ARRAY(Text)),
    required("last_priority", Integer),
    required("last_movement", BigInteger),
    required("total_rows", Integer),
    required("done_rows", Integer),
    Column("report", LargeBinary),
)


sessions = Table(
    "sessions",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("key_id", ForeignKey(api_keys.c.id, ondelete="CASCADE"), nullable=False),
    required("expires_at", Time),
)
