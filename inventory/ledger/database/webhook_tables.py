"""The tables of webhooks, and the conditions that several queries put on them."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    case,
    select,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY

from inventory.ledger.database.tables import Id, Time, metadata, required, stores

webhooks = Table(
    "webhooks",
    metadata,
    Column("key", BigInteger, Identity(always=True), primary_key=True),
    required("store_id", BigInteger),
    required("id", Id),
    required("url", Text),
    required("types", ARRAY(Text)),
    required("alerts_only", Boolean),
    required("secret", Text),
    required("position", BigInteger),
    Column("lost_through", BigInteger),
    Column("leased_by", Text),
    required("leased_until", Time, "now()"),
    required("created_at", Time, "now()"),
    UniqueConstraint("store_id", "id"),
    postgresql_with={"fillfactor": 50},
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("webhook", ForeignKey(webhooks.c.key, ondelete="CASCADE"), primary_key=True),
    Column("id", BigInteger, Identity(always=True), primary_key=True),
    required("message_id", Text),
    Column("event_id", BigInteger),
    required("type", Text),
    required("body", LargeBinary),
    required("attempts", Integer, "0"),
    Column("status", Integer),
    Column("error", Text),
    required("created_at", Time, "now()"),
    Column("attempted_at", Time),
    Column("next_attempt_at", Time),
    Index(
        "deliveries_pending", "webhook", "id", postgresql_where=text("next_attempt_at IS NOT NULL")
    ),
    Index("deliveries_by_age", "created_at"),
)

PENDING = deliveries.c.next_attempt_at.is_not(None)
FIRST_PENDING = (
    select(deliveries)
    .where(deliveries.c.webhook == webhooks.c.key, PENDING)
    .order_by(deliveries.c.id)
    .limit(1)
)
OF_ITS_STORE = webhooks.c.store_id == stores.c.id
BEHIND = webhooks.c.position < case(
    (webhooks.c.alerts_only, stores.c.last_alert), else_=stores.c.last_event
)
