"""Every bound, with its reason. Scripts see those that they name as `lib.limits`."""

# What callers may send.

ID_LENGTH = 255
"""Two ids of four-byte characters still fit in one Postgres index entry."""
QUANTITY = 10**9
"""A full order of these stays far below LEVEL's precision limit."""
LEVEL = 10**12
"""Redis's JSON encoder keeps 14 digits, which leaves room to sum levels."""
LINES = 2_000
"""One order or stock operation is one script call, during which Redis serves nobody else."""
LEVELS_READ = 100_000
"""A script decodes all the levels of each SKU that it uses: 200 SKUs at 500 locations, say."""
LEVELS_CHANGED = 5_000
"""By one request. Each is a row and a movement, and the store's other commits wait for them."""
PURCHASED_LINES = 100_000
"""A limit per customer is checked against every line of theirs that has one of the limited SKUs."""
BATCH_ORDERS = 500
BATCH_LINES = 10_000
"""A batch of this size is decided and committed well within the deadline."""
AVAILABILITY_SKUS = 10_000
BODY_BYTES = 8 * 1024 * 1024
"""A body is held in memory whole."""
KEYLESS_BODY_BYTES = 64 * 1024
"""For signing in and out, which anybody may try."""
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
DEFAULT_THRESHOLD = 10
"""A new SKU's `low_stock_threshold`."""

# Connections.

CONNECTIONS = 16_384
"""For each worker, and as many requests. The write queues refuse long before this."""
OPEN_FILES = 65_536
"""What a worker asks the system for. Each connection is an open file."""
FILES_TO_SERVE = 0.7
"""The share of a worker's open files that connections may take before they are refused."""
CONNECTIONS_TO_REFUSE = 1.2
"""Times the bound. More are closed unanswered, to leave files for Redis, Postgres and imports."""
HEADERS = 100
HEAD_BYTES = 128 * 1024
"""A request's line and headers, which are held in memory before any key is checked."""
PIPELINED_REQUESTS = 128
"""Waiting on one connection. The last one's answer closes it."""
CALLER_SECONDS = 30
"""How long a connection may be idle, or take over a request's headers, or fall behind in a body."""
BODY_BYTES_A_SECOND = 1024
"""Slower than any real link, and a body that drips cannot keep its connection for ever."""
LAST_WORDS_SECONDS = 2
"""For a caller to take the end of its stream. In a stop, no silent caller is waited for longer."""
STOP_SECONDS = 10
"""Twice the deadline. A worker that has not stopped by then is killed."""

# The write path.

DEADLINE_SECONDS = 4.5
"""Callers are promised an answer within 5 s. It must stay far below TOKEN_SECONDS."""
PROBE_SECONDS = 1.0
"""How long to wait for a server when there is another way to answer."""
COMMIT_SECONDS = 1.5
"""Many times what any batch needs. It leaves time to try a slow batch's commands one by one."""
HUGE_ENTRY_BYTES = 2_000_000
"""The longest order, with the longest names. A commit gets up to twice the time near this."""
LARGE_ENTRY_BYTES = 100_000
"""About 1,000 lines. When a smaller entry is slow to commit, its size is not the cause."""
CLOCK_STEP_MS = 1_000
"""When the ledger's clock goes back by less, a store's time just waits for it."""
READY_SECONDS = 0.25
"""Readiness needs no key, so a worker tries its writes no more often than this."""
WAITING_COMMANDS = 10_000
"""Per store and worker. More than this would miss the deadline, so it is refused at once."""
WAITING_LINES = 50 * BATCH_LINES
"""Bounds the queue's memory when its orders are large."""
OVERLAPPING_BATCHES = 3
"""One is decided while another commits, and one waits to. More only makes batches smaller."""
OVERLAP_LINES = 64
"""A batch costs as much as twenty orders, so one starts beside another only for this much."""
OVERLAP_SECONDS = 0.05
"""After this long a batch starts in any case, since the one in front may be slow or stuck."""
BATCH_SLOTS = 8
"""Batches under way in a worker, over all stores: enough to keep both servers busy."""
SETBACKS = 12
"""Rounds in a row that a batch may go without answering anything."""
SHARED_SETBACKS = 4
"""After this many it is halved. One of its commands may be loading very many levels."""
SCRIPT_WORK = 1_000
"""Lines, or levels changed, after which a script call leaves the rest for the next call."""
FEW_LOCATIONS = 8
"""With no more than these, a line costs much the same whatever its SKU, so levels go uncounted."""
LEVELS_DECODED_AS_A_LINE = 20
LEVELS_SUMMED_AS_A_LINE = 500
"""Otherwise this many levels are as much work as a line: when first read, and at each use."""
LEVELS_ANSWERED = 5_000
"""A script leaves a larger answer for the worker to read, a part at a time."""
RECALL_LEVELS = 15_000
"""One recall, or one read from the ledger, brings SKUs until they have this many levels."""
RECALL_BYTES = 1_000_000
RECALL_MS = 100
"""Of large orders and of history. Past either, the batch is halved, so that few wait for it."""
UNCOMMITTED_ENTRIES = 64
"""Scripts take no new work beyond this, so a stalled Postgres cannot fill Redis."""
TOKEN_SECONDS = 600
"""How long the ledger can say whether it holds a script call's entry."""
READ_SKUS = 500
READ_WORK = 2_500
"""SKUs in one read script, and lines of work after its first, so that writes get in between."""
WORKER_WORK = 500
"""Lines of such work that a worker does itself before it lets other requests in."""
PAGE_LEVELS = 50_000
PAGE_BYTES = 2_000_000
"""A page of stock ends early at this many levels, and one of orders at this stored size."""

# Redis's working set.

KEY_SECONDS = 7 * 24 * 3600
"""Keys that no worker renews or unlinks go after this long."""
REMEMBER_SECONDS = 3.0
"""Committed entries stay in Redis this long, to outlast the recalls in flight."""
FORGET_ENTRIES = 1_000
"""Entries dropped in one script call."""

# Background work.

SWEEP_SECONDS = 0.05
"""Leaves most of the 250 ms in which an expired hold must be back to the write path."""
SWEEP_HOLDS = 2_000
"""Due holds that are looked up at once."""
SWEEP_BYTES = 64_000
"""Stored size of the orders expired in one batch: a few hundred, since checkout waits behind it."""
FEW_KITS = 10
"""A part in no more kits than this names them, and their events are committed with its own."""
MERGED_QUEUES = 200
"""Queues of backorders that a pass takes on ahead of need. A page is read from each."""
COVER_BYTES = 200_000
"""Stored size of the waiting orders in one page, each of which is recalled whole."""
KIT_PAGE = 250
KIT_PAGES = 2
"""Kits in a call, and calls in each half second: 1,000 figures follow in 2 s, and sales go on."""

# Files.

FILE_BYTES = 200 * 1024 * 1024
"""An upload waits on disk while it is checked."""
FILE_ROWS = 1_000_000
"""About what a spreadsheet holds. Finding repeats takes memory for each."""
FILE_LEVELS = 2 * FILE_ROWS
"""A row with a column for each location sets several levels, and each takes memory."""
FILE_ENTRIES = 2 * FILE_LEVELS
"""The same, with the cells that are blank or wrong: what became of each is kept."""
CSV_ROWS = 3 * FILE_ROWS
"""Empty ones included. Some programs write one after every row."""
HEADER_ROWS = 50
"""How far down the header may be, below titles and notes."""
COLUMNS = 16_384
"""As in a workbook."""
CELL_CHARACTERS = 4 * 1024 * 1024
"""Product exports hold whole descriptions, some with pictures inside."""
UNPACKED_BYTES = 600 * 1024 * 1024
"""A workbook's parts together: enough for FILE_ROWS rows of a dozen columns."""
READER_BYTES = 2 * 1024**3
READER_SECONDS = 300
"""The memory and CPU for checking a file: several times what the largest honest workbook needs."""
READERS = 2
"""For each worker. Other imports wait their turn."""
REPORT_ENTRIES = 10_000
"""In each of a report's lists, which is held in memory and kept in the ledger."""
CHUNK_LEVELS = 300
CHUNKS_UNDER_WAY = 2
"""One is decided while the other commits. Both may share a script call, and must keep it short."""
CHUNK_RECORD_LEVELS = 3_000
"""A script reads and writes all of a SKU's levels, so more locations make for smaller chunks."""
PLAN_BYTES = 256 * 1024
"""Of an import's plan, written to the ledger in one statement."""
PLAN_CHUNKS = 8
"""Read back at once, and decoded one at a time."""
SURVEY_SECONDS = 60
"""For how a chunk's levels stand, which can mean reading all their open orders. No lock is held."""
PROGRESS_SECONDS = 0.25
"""Each note of an import's progress is a commit."""
EXPORT_SKUS = 500
EXPORT_LEVELS = 5_000
"""A page is written out without a pause, while checkout waits. More locations mean fewer SKUs."""

# Events.

EVENT_DAYS = 7
"""How long events and deliveries are kept by default. A subscriber may be away for days."""
READ_EVENTS = 1_000
"""A read stops at the journal entry that passes this many. A stalled stream holds one read."""
READ_EVENT_ROWS = 200
"""Journal entries in one read of events, most of which hold two or three."""
FEED_SCAN_SECONDS = 1.0
"""How long one request to the feed looks for rare types before it answers with what it has."""
FOLLOW_SECONDS = 0.04
"""Leaves over half of the 100 ms in which a stream must hear of another worker's commit."""
RECENT_EVENTS = 5_000
"""Kept in memory for each store that has streams. A reader further behind asks the ledger."""
CATCHING_UP = 2
"""Streams that may read the ledger for themselves at once, so that requests get connections too."""
HEARTBEAT_SECONDS = 15.0
"""Proxies close a connection that is silent for 30 or 60 s."""
PRUNE_ROWS = 1_000
"""Rows deleted by one statement, so that none holds its locks for long."""

# Webhooks.

WEBHOOKS = 100
"""Per store. Each may hold a connection open for the length of an attempt."""
URL_LENGTH = 2_000
"""What servers and proxies commonly accept."""
ATTEMPT_SECONDS = 15.0
"""The least that Standard Webhooks advises. An endpoint's later events wait behind each attempt."""
ANSWER_HEADER_BYTES = 256 * 1024
ANSWER_HEADERS = 200
"""More than browsers take in all. They are held in memory until the attempt ends."""
RETRY_SECONDS = (1, 2, 5, 15, 30, 60, 300, 900, 1800, *[3600] * 23)
"""The waits between attempts: quick enough for a restart, and a day in all for an outage."""
RETRY_JITTER = 0.2
"""Each wait is longer by up to this share, so that endpoints which failed together drift apart."""
RETRY_AFTER_SECONDS = 3600
"""The most that an endpoint can ask to be left alone for, which is the longest ordinary wait."""
OLD_SECRET_SECONDS = 24 * 3600
LONGEST_OLD_SECRET_SECONDS = 30 * 24 * 3600
"""How long a replaced secret goes on signing: time to deploy a receiver, and never for good."""
LEASE_SECONDS = 5.0
"""How long a dead process keeps others from its webhooks. A living one renews its leases."""
TURN_SECONDS = 0.25
"""Deliveries are recorded this often, so a crash repeats no more than this much of them."""
NAME_LOOKUPS = 128
"""Threads for endpoints' names. A lookup that hangs holds one, and must leave plenty."""
