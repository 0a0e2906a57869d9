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
    """The changes of one script call, as lua/lib/journal/entry.lua describes them."""

    seq: int
    token: str
    previous: str
    levels: bytes
    movements: bytes
    orders: bytes
    events: bytes
    rest: bytes


def rows(section: bytes, width: int) -> list[list[str]]:
    cells = section.decode().split("\t") if section else []
    return [cells[at : at + width] for at in range(0, len(cells), width)]
