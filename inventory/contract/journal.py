"""A store's history, as Redis and Postgres compare it."""

from msgspec import Struct

ROWS = {
    "levels": ("sku", "location", "on_hand", "reserved", "counted_ms", "shortfall", "low", "out"),
    "movements": (
        *("sku", "location", "kind", "on_hand_delta", "reserved_delta", "reported"),
        *("order_id", "operation_id", "reason", "actor", "happened_ms"),
    ),
    "orders": ("order_id", "state", "customer_id", "expires_ms", "skus", "locations", "record"),
}
"""The cells of the rows that every order writes. Lua has this as `lib.rows`, and SQL as `{{...}}`.

They are plain text, which costs Redis and Postgres far less than JSON. Tabs part both cells and
rows, an empty cell is null, and no id holds a control character. `reason` and `record` are JSON.
An order's `skus` and `locations` are a line each.
"""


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
    """A JSON object from each name to the record's JSON text, or to null. Empty if it stopped."""
    ahead_ms: int = 0
    """How far `now_ms`, which is never before the last entry's time, is past the ledger's clock."""
    has_standby: bool = False
    """Commits wait for a synchronous standby. One that was cut short shows before that has it."""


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

    @property
    def size(self) -> int:
        return len(self.levels) + len(self.movements) + len(self.orders)


def rows(entry: Entry, section: str) -> list[dict[str, str]]:
    """Each row's cells by name, without those that are null."""
    layout, text = ROWS[section], getattr(entry, section).decode()
    cells = text.split("\t") if text else []
    return [
        {
            name: cell
            for name, cell in zip(layout, cells[at : at + len(layout)], strict=True)
            if cell
        }
        for at in range(0, len(cells), len(layout))
    ]
