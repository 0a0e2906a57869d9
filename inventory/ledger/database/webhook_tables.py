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
    func,
    null,
    select,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, array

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
    Column("disabled_at", Time),
    Column("old_secret", Text),
    Column("old_secret_expires_at", Time),
    UniqueConstraint("store_id", "id"),
    postgresql_with={"fillfactor": 50},
)

rotations = Table(
    "rotations",
    metadata,
    Column("webhook", ForeignKey(webhooks.c.key, ondelete="CASCADE"), primary_key=True),
    Column("id", Id, primary_key=True),
    required("overlap_seconds", Integer),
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
    required("resent", Boolean, "false"),
    Index(
        "deliveries_pending",
        "webhook",
        "resent",
        "id",
        postgresql_where=text("next_attempt_at IS NOT NULL"),
    ),
    Index("deliveries_by_age", "created_at"),
)

PENDING = deliveries.c.next_attempt_at.is_not(None)
_FIRST_PENDING = (
    select(deliveries)
    .where(deliveries.c.webhook == webhooks.c.key, PENDING)
    .order_by(deliveries.c.id)
    .limit(1)
)
# The heads of a webhook's two queues. Only the first holds back new events.
FIRST_RETRY = _FIRST_PENDING.where(~deliveries.c.resent)
FIRST_RESENT = _FIRST_PENDING.where(deliveries.c.resent)
ENABLED = webhooks.c.disabled_at.is_(None)
IN_OVERLAP = webhooks.c.old_secret_expires_at > func.now()
SECRETS = func.array_remove(
    array([webhooks.c.secret, case((IN_OVERLAP, webhooks.c.old_secret))]), null(), type_=ARRAY(Text)
).label("secrets")
OF_ITS_STORE = webhooks.c.store_id == stores.c.id
BEHIND = webhooks.c.position < case(
    (webhooks.c.alerts_only, stores.c.last_alert), else_=stores.c.last_event
)
