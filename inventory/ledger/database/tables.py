"""The ledger's tables as they are today. A test holds every detail against the migrations.

Ids compare byte by byte. Tables that the commit function writes have no foreign keys, which would
cost a lookup a row: it is their only writer, and `inventory verify` checks them.
"""

from decimal import Decimal
from typing import Any, get_args

from sqlalchemy import (
    DDL,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    ColumnElement,
    Computed,
    DateTime,
    Dialect,
    Enum,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Numeric,
    Table,
    Text,
    TypeDecorator,
    cast,
    event,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, INT8MULTIRANGE, JSONB

from inventory.contract.fields import MovementKind, State

SCHEMA = "inventory"
metadata = MetaData(schema=SCHEMA)
functions = func.inventory

Id = Text(collation="C")
Time = DateTime(timezone=True)


class Quantity(TypeDecorator[int | Decimal]):
    """Exact. Whole units are read as `int`, so that they stay integers in JSON."""

    impl = Numeric
    cache_ok = True

    def process_result_value(self, value: Decimal | None, dialect: Dialect) -> int | Decimal | None:
        if value is None:
            return None
        return int(value) if value == int(value) else value.normalize()


def milliseconds(time: ColumnElement[Any]) -> ColumnElement[int]:
    return cast(func.extract("epoch", time) * 1000, BigInteger)


def store_id() -> Column[int]:
    return Column("store_id", BigInteger, primary_key=True, autoincrement=False)


def required(name: str, kind: Any, default: str | None = None) -> Column[Any]:
    return Column(name, kind, nullable=False, server_default=text(default) if default else None)


def index_where(condition: str, name: str, *columns: str, **options: Any) -> Index:
    return Index(name, *columns, postgresql_where=text(condition), **options)


def _mark(name: str, condition: str) -> Column[bool]:
    return Column(name, Boolean, Computed(condition, persisted=True), nullable=False)


_SETTINGS = """'{"rate_limit": 100, "rate_window_seconds": 60, "last_ticket": 0}'"""

stores = Table(
    "stores",
    metadata,
    Column("id", BigInteger, primary_key=True, server_default=text("floor(random() * 1e14)")),
    Column("name", Id, nullable=False, unique=True),
    required("generation", Text, "gen_random_uuid()"),
    required("start_seq", BigInteger, "0"),
    required("seq", BigInteger, "0"),
    required("token", Text, "gen_random_uuid()"),
    required("at_ms", BigInteger, "0"),
    required("settings", JSONB, _SETTINGS),
    required("last_order", BigInteger, "0"),
    required("last_movement", BigInteger, "0"),
    required("last_event", BigInteger, "0"),
    required("last_alert", BigInteger, "0"),
    required("changed_at", Time, "now()"),
    Column("origin", Text),
    postgresql_with={"fillfactor": 50},
)

tokens = Table(
    "tokens",
    metadata,
    store_id(),
    Column("seq", BigInteger, primary_key=True),
    required("token", Text),
    required("committed_at", Time, "now()"),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Id, primary_key=True),
    Column("digest", LargeBinary, nullable=False, unique=True),
    Column("store_id", ForeignKey(stores.c.id), nullable=False),
    required("role", Text),
    Column("name", Text),
    required("created_at", Time, "now()"),
    Column("revoked_at", Time),
    required("from_environment", Boolean, "false"),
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
_CODE = "CASE WHEN NOT record ? 'deleted' THEN coalesce(record ->> 'code', sku) END"

# `sku` is a SKU's identity: the code that it was created under. Every other table and record names
# it by that, so no history is ever rewritten. `code` is today's code, and lists go by that.
# - A new code is one write to `record`. It and any aliases are `records` that lead to the identity,
#   and need be read only for a name that is no live SKU's identity. So the first code works on.
# - A deleted SKU keeps its row, for its history and its expired orders, but has no `code`.
# - A code that is used again needs a new identity: one with a character that no id may hold.
skus = Table(
    "skus",
    metadata,
    store_id(),
    Column(
        "kit_pass",
        BigInteger,
        Computed("(record -> 'kit_pass' -> 'number')::bigint", persisted=True),
    ),
    Column(
        "cover_pass", BigInteger, Computed("(record -> 'cover' -> 'pass')::bigint", persisted=True)
    ),
    _mark("active", _ACTIVE),
    _mark("low", f"record ? 'low' AND {_ACTIVE}"),
    _mark("out", f"record ? 'out' AND {_ACTIVE}"),
    _mark("renamed", "record ? 'code'"),
    Column("sku", Id, primary_key=True),
    Column("code", Id, Computed(_CODE, persisted=True)),
    required("record", JSONB),
    required("likeness", Id),  # Generated: migrations/sql/0002/4_imports.sql has the letters.
    CheckConstraint("(record -> 'backordered')::numeric > 0"),
    Index("skus_alike", text('"left"(likeness, 255)'), text("(store_id + 0)")),
    # The condition also keeps it from lookups by identity, as `ANY_STATE` explains.
    index_where("code IS NOT NULL", "skus_by_code", "store_id", "code", unique=True),
    index_where("renamed", "skus_renamed", "store_id", "code"),
    index_where("low", "skus_low", "store_id", "code"),
    index_where("out", "skus_out", "store_id", "code"),
    index_where("NOT active", "skus_inactive", "store_id", "code"),
    index_where("cover_pass IS NOT NULL", "skus_to_cover", "store_id", "cover_pass"),
    index_where("kit_pass IS NOT NULL", "skus_with_kit_pass", "store_id", "kit_pass"),
    postgresql_with={"fillfactor": 90},
)

levels = Table(
    "levels",
    metadata,
    store_id(),
    Column("counted_ms", BigInteger),
    _mark("short", "on_hand < reserved"),
    Column("low", Boolean),
    Column("out", Boolean),
    Column("sku", Id, primary_key=True),
    Column("location", Id, primary_key=True),
    required("on_hand", Quantity),
    required("reserved", Quantity),
    Column("shortfall", Quantity),
    CheckConstraint(
        "on_hand >= 0 AND reserved >= 0 AND shortfall > 0 "
        "AND greatest(on_hand, reserved) < 'Infinity'"
    ),
    Index("levels_by_location", "location", "store_id", "sku"),
    index_where("short", "levels_short", "store_id", "sku"),
    index_where("low", "levels_low", "location", "store_id", "sku"),
    index_where("out", "levels_out", "location", "store_id", "sku"),
    postgresql_with={"fillfactor": 80},
)

ANY_STATE = f"state IN {get_args(State)}"
"""Always true. It keeps the index by state from queries that name no state: a plan made while the
table was small would take it for the primary key, and read the whole store."""
MILESTONE = 64
"""One order in this many is in the index by time, so that the others do not pay for it."""
# Short pending lists keep any one commit from paying for a long merge.
_GIN = {"postgresql_using": "gin", "postgresql_with": {"gin_pending_list_limit": 512}}

# `record` is JSON, which lua/lib/orders/orders.lua describes. As jsonb it would double what the row
# costs to write. The other columns repeat what is searched by.
reservations = Table(
    "reservations",
    metadata,
    store_id(),
    required("number", BigInteger),  # From 1, in the order of creation, and without gaps.
    required("created_at", Time),
    Column("expires_at", Time),
    required("state", Enum(*get_args(State), name="order_state", schema=SCHEMA)),
    Column("order_id", Id, primary_key=True),
    Column("customer_id", Id),
    required("movement_ids", INT8MULTIRANGE),  # Its movements are among these.
    required("skus", ARRAY(Id)),  # Kits' parts too.
    Column("locations", ARRAY(Id)),  # Where it holds units.
    required("record", Text),
    index_where("state = 'held'", "reservations_due", "expires_at", "store_id"),
    index_where(ANY_STATE, "reservations_by_state", "store_id", "state", "number"),
    index_where(
        "customer_id IS NOT NULL", "reservations_by_customer", "store_id", "customer_id", "number"
    ),
    index_where(
        f"number % {MILESTONE} = 0", "reservations_by_time", "store_id", "created_at", "number"
    ),
    # Apart, so that finding open orders costs the same whatever the history.
    index_where("state IN ('held', 'confirmed')", "reservations_open", "skus", "locations", **_GIN),
    index_where(
        "state IN ('expired', 'fulfilled', 'released')", "reservations_closed", "skus", **_GIN
    ),
    # By a count of rows, so that the sweeper's index stays small as history grows.
    postgresql_with={"autovacuum_vacuum_scale_factor": 0, "autovacuum_vacuum_threshold": 200_000},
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
    Column("created_at", Time),
    Column("name", Id, primary_key=True),
    required("record", JSONB),
)

movements = Table(
    "movements",
    metadata,
    store_id(),
    Column("id", BigInteger, primary_key=True),
    required("at", Time),
    Column("happened_at", Time),
    required("kind", Enum(*get_args(MovementKind), name="movement_kind", schema=SCHEMA)),
    required("on_hand_delta", Quantity),
    required("reserved_delta", Quantity),
    Column("reported", Quantity),
    required("sku", Id),
    Column("location", Id),
    Column("order_id", Id),
    Column("operation_id", Id),
    required("actor", Text),
    Column("reason", Text),
    Index("movements_by_sku", "store_id", "sku", "id"),
    index_where("order_id IS NULL", "movements_without_order", "store_id", "sku", "id"),
    index_where("order_id IS NULL", "movements_by_kind", "store_id", "kind", "id"),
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
    Column("follows", BigInteger),
    index_where("has_alerts", "events_with_alerts", "store_id", "last_id"),
)
_UNCOMPRESSED = "ALTER TABLE %(fullname)s ALTER items SET STORAGE EXTERNAL"
event.listen(events, "after_create", DDL(_UNCOMPRESSED))  # type: ignore[no-untyped-call]

alert_cursors = Table("alert_cursors", metadata, store_id(), required("last_sent", BigInteger, "0"))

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
    required("done_rows", Integer, "0"),
    Column("report", LargeBinary),
    Column("number", BigInteger, Identity(always=True), nullable=False),
    Column("started_ms", BigInteger),
    Column("actor", Text),
    Column("outline", LargeBinary),
    Column("changed", Integer),
    Column("skipped_count", Integer),
    Column("error_count", Integer),
    Index("imports_in_order", "store_id", "number"),
)

# An import's plan, as inventory/contract/plans.py describes it. What each chunk did is a record.
import_chunks = Table(
    "import_chunks",
    metadata,
    store_id(),
    Column("import_id", Id, primary_key=True),
    Column("number", Integer, primary_key=True),
    required("steps", LargeBinary),
)


sessions = Table(
    "sessions",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("key_id", ForeignKey(api_keys.c.id, ondelete="CASCADE"), nullable=False),
    required("expires_at", Time),
)
