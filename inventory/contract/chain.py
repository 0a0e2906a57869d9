"""A store's history, as Redis and Postgres compare it."""

from msgspec import Struct


class Head(Struct, frozen=True, gc=False):
    """A store's position in the ledger."""

    store_id: int
    generation: str
    seq: int
    token: str
    starting: bool
    """Nothing has been committed in this generation, so Redis may rightly hold nothing."""


class Recall(Struct, gc=False):
    """One snapshot of the ledger."""

    head: Head
    now_ms: int
    records: str
    """A JSON object from each name asked for to the record's JSON text, or to null."""


class Entry(Struct, gc=False):
    """The changes of one script call. `body` is described in lua/lib/entry.lua."""

    seq: int
    token: str
    previous: str
    body: bytes
