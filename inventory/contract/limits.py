"""Every bound, with its reason. Scripts see the whole numbers here as `lib.limits`."""

# What callers may send.

ID_LENGTH = 255
"""Two ids of four-byte characters still fit in one Postgres index entry."""
QUANTITY = 10**9
"""A full order of these stays far below LEVEL's precision limit."""
LEVEL = 10**12
"""Redis's JSON encoder keeps 14 digits, which leaves room to sum levels."""
LINES = 2_000
"""One order or stock operation is one script call, during which Redis serves nobody else."""
BATCH_ORDERS = 500
BATCH_LINES = 10_000
"""A batch of this size is decided and committed well within the deadline."""
AVAILABILITY_SKUS = 10_000
BODY_BYTES = 8 * 1024 * 1024
"""A body is held in memory whole."""
PAGE = 1_000
TTL_SECONDS = 30 * 24 * 3600
"""Long enough for a bank transfer, and a forgotten hold still comes back."""
COMPONENTS = 50
"""Parts in a kit. Each is a line's worth of work, and counts towards an order's LINES."""
LOCATIONS = 1_000
"""A store's locations are one record, which every script call reads."""
RATE_LIMIT = 100_000
RATE_WINDOW_SECONDS = 24 * 3600
"""Redis remembers each of a customer's attempts for the length of the window."""
FUTURE_MS = 5_000
"""How far ahead of the ledger's clock a caller's may be."""

# The write path.

DEADLINE_SECONDS = 4.5
"""Callers are promised an answer within 5 s. It must stay far below TOKEN_SECONDS."""
PROBE_SECONDS = 1.0
"""How long to wait for a server when there is another way to answer."""
WAITING_COMMANDS = 10_000
"""Per store and worker. More than this would miss the deadline, so it is refused at once."""
OVERLAPPING_BATCHES = 2
"""One batch is decided while the other commits. More only makes batches smaller."""
SETBACKS = 12
"""Rounds in a row that a batch may go without answering anything."""
SCRIPT_WORK = 2_000
"""Lines after which a script call leaves its remaining requests for the next call."""
UNCOMMITTED_ENTRIES = 64
"""Scripts take no new work beyond this, so a stalled Postgres cannot fill Redis."""
TOKEN_SECONDS = 600
"""How long the ledger can say whether it holds a script call's entry."""
READ_SKUS = 500
"""SKUs in one read script, so that a large read lets writes in between."""

# Redis's working set.

KEY_SECONDS = 7 * 24 * 3600
"""Keys that no worker renews or unlinks go after this long."""
REMEMBER_SECONDS = 3.0
"""Committed records stay in Redis this long, to outlast the recalls in flight."""
FORGET_RECORDS = 2_000
"""Records dropped in one script call."""

# Background work.

SWEEP_SECONDS = 0.05
"""Leaves most of the 250 ms in which an expired hold must be back to the write path."""
SWEEP_BYTES = 1_000_000
"""Stored size of the orders expired in one go, since each is recalled whole."""
