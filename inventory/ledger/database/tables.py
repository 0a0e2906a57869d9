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

_ACTIVE = """NOT record @> '{"policy": {"active": false}}'"""

skus = Table(
    "skus",
    metadata,
    store_id(),
    Column("sku", Id, primary_key=True),
    required("record", JSONB),
    Column("active", Boolean, Computed(_ACTIVE), nullable=False),
    Column("low", Boolean, Computed(f"record ? 'low' AND {_ACTIVE}"), nullable=False),
    Column("out", Boolean, Computed(f"record ? 'out' AND {_ACTIVE}"), nullable=False),
    Column("to_cover", Boolean, Computed("record ? 'cover'"), nullable=False),
    Column("kit_pass", BigInteger, Computed("(record -> 'kit_pass' -> 'number')::bigint")),
    Index("skus_low", "store_id", "sku", postgresql_where=text("low")),
    Index("skus_out", "store_id", "sku", postgresql_where=text("out")),
    Index("skus_inactive", "store_id", "sku", postgresql_where=text("NOT active")),
    Index("skus_to_cover", "store_id", "sku", postgresql_where=text("to_cover")),
    Index(
        "skus_with_kit_pass", "store_id", "kit_pass", postgresql_where=text("kit_pass IS NOT NULL")
    ),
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
    Column("shortfall", BigInteger),
    Column("low", Boolean),
    Column("out", Boolean),
    Index("levels_low", "location", "store_id", "sku", postgresql_where=text("low")),
    Index("levels_out", "location", "store_id", "sku", postgresql_where=text("out")),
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

records = Table(
    "records",
    metadata,
    store_id(),
    Column("name", Id, primary_key=True),
    Column("created_at", Time),
    required("record", JSONB),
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
    Column("happened_at", Time),
    Column("reported", BigInteger),
    Column("operation_id", Id),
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
