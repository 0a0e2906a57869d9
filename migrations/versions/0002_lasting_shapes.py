"""Shapes that new features fit without a rewrite: general records, SKUs' identities, decimals.

The tables are rewritten by the files in sql/0002. Before that, this works out what orders' records
did not use to keep: where their units shipped from, when they were paid, and what they gave back.
"""

from collections import Counter, defaultdict
from itertools import product, zip_longest
from pathlib import Path
from typing import Any

import msgspec
from alembic import op
from sqlalchemy import Connection
from sqlalchemy.util import await_

from inventory.ledger.database.revision import driver, run, run_files, step
from inventory.writes.commands import fingerprint

revision = "0002"
down_revision = "0001"

Json = dict[str, Any]
Places = dict[str | None, int]
"""Units by location. Backordered ones are at "", and those whose location is unknown at None."""

# Orders that are paid and open, were released, or may have shipped from elsewhere than `default`.
# A payment's time is known for as long as its event is kept.
_ORDERS = """
CREATE UNLOGGED TABLE inventory.completed (store_id bigint, order_id text COLLATE "C", record text);
SET LOCAL cursor_tuple_fraction = 1;
DECLARE orders NO SCROLL CURSOR FOR
SELECT store_id, order_id, record, paid_ms, coalesce(moves, '[]')
FROM inventory.reservations
LEFT JOIN (
  SELECT store_id, order_id, json_agg(json_build_array(
    kind, sku, coalesce(location, ''), on_hand_delta, reserved_delta,
    CASE WHEN on_hand_delta = 0 AND shipped_at IS NOT NULL THEN ARRAY(
      SELECT location FROM inventory.levels WHERE store_id = moved.store_id AND sku = moved.sku
        AND counted_ms > extract(epoch FROM shipped_at) * 1000 LIMIT 2) ELSE '{}' END
  ) ORDER BY id)::text AS moves
  FROM inventory.movements AS moved
  WHERE kind IN ('fulfil', 'release') AND (store_id, order_id) IN (
    SELECT store_id, order_id FROM inventory.movements
    WHERE kind = 'release' OR kind = 'fulfil' AND (location <> 'default' OR on_hand_delta = 0))
  GROUP BY 1, 2
) AS history USING (store_id, order_id)
LEFT JOIN (
  SELECT store_id, split_part(item, E'\\t', 2) COLLATE "C" AS order_id,
    (extract(epoch FROM at) * 1000)::bigint AS paid_ms
  FROM inventory.events, string_to_table(items, E'\\n') AS item
  WHERE starts_with(item, E'confirmed\\t')
) AS payments USING (store_id, order_id)
WHERE state IN ('confirmed', 'released') OR moves IS NOT NULL
"""


class Move(msgspec.Struct, array_like=True):
    kind: str
    sku: str
    location: str
    on_hand_delta: int
    reserved_delta: int
    counted_since: list[str]
    """Where the SKU has been counted since this shipped, if it took nothing off a shelf."""


_moves = msgspec.json.Decoder(list[Move])


def upgrade() -> None:
    _complete_orders(op.get_bind())
    run_files(op.get_bind(), Path(__file__).parent.parent / "sql" / revision)


def _complete_orders(connection: Connection) -> None:
    """Leaves the records that change in the table `completed`."""
    postgres, done = driver(connection), 0
    with step("orders' shipments and payments", revision=revision) as facts:
        run(connection, _ORDERS)
        while rows := await_(postgres.fetch("FETCH 500 FROM orders")):
            changed = [
                (store_id, order_id, record)
                for store_id, order_id, *known in rows
                if (record := _completed(*known))
            ]
            await_(
                postgres.copy_records_to_table(
                    "completed", schema_name="inventory", records=changed
                )
            )
            facts["orders"] = done = done + len(rows)
        run(connection, "CLOSE orders; ANALYZE inventory.completed")


def _completed(record: str, paid_ms: int | None, history: str) -> str | None:
    order, moves = msgspec.json.decode(record), _moves.decode(history)
    changed = _note_origins(order, [move for move in moves if move.kind == "fulfil"])
    if order["state"] == "released" and (paid_ms or _was_paid(order)):
        changed |= _note_release(order, [move for move in moves if move.kind == "release"], paid_ms)
    elif order["state"] == "confirmed" and paid_ms and "confirmed_from" in order:
        order["confirmed_ms"], changed = paid_ms, True
    return msgspec.json.encode(order).decode() if changed else None


def _note_origins(order: Json, moves: list[Move]) -> bool:
    left = defaultdict[str, Counter[str | None]](Counter)
    for move, following in zip_longest(moves, moves[1:]):
        if move.on_hand_delta:
            left[move.sku][move.location] -= move.on_hand_delta
        # Units that were held at one location and left from another have a movement at each.
        elif not following or following.reserved_delta:
            # A count had missed them already, and nothing says where but that count.
            place = move.counted_since[0] if len(move.counted_since) == 1 else None
            left[move.sku][place] -= move.reserved_delta
    if all(places.keys() == {"default"} for places in left.values()):
        return False
    for line, origins in _shares(
        order, [each.get("fulfilled", 0) for each in order["lines"]], left
    ):
        if not origins:  # None of its units is known to have left from anywhere.
            line["shipped"] = _allocations({"default": 0})
        elif origins.keys() != {"default"}:
            line["shipped"] = _allocations(origins)
    return True


def _was_paid(order: Json) -> bool:
    """An order that was created paid shows it by its fingerprint, unless it was amended."""
    if "confirmed_from" in order or any("fulfilled" in line for line in order["lines"]):
        return True
    return any(
        order["fingerprint"]
        == fingerprint(
            lines=sorted((line["sku"], line["quantity"]) for line in order["lines"]),
            ttl_seconds=order["ttl_ms"] // 1000,
            customer_id=customer_id,
            confirm=True,
            locations=order.get("locations"),
            split=order.get("split"),
            force=force,
        )
        for customer_id, force in product({order.get("customer_id"), None}, (None, True))
    )


def _note_release(order: Json, moves: list[Move], paid_ms: int | None) -> bool:
    """For all its lines or for none, so that no shipment notice is taken in part."""
    freed = defaultdict[str, Counter[str | None]](Counter)
    for move in moves:
        freed[move.sku][move.location] -= move.reserved_delta
    unshipped = [line["quantity"] - line.get("fulfilled", 0) for line in order["lines"]]
    shares = _shares(order, unshipped, freed)
    if not all(held for _, held in shares):
        return False
    for line, held in shares:
        if allocations := _allocations(held):
            line["released"] = allocations
    order["confirmed_ms"] = paid_ms or order["created_ms"]
    return True


def _shares(
    order: Json, units: list[int], moved: dict[str, Counter[str | None]]
) -> list[tuple[Json, Places]]:
    """Shares out what moved among the lines that moved anything. A line in doubt gets nothing.

    Movements are by SKU, and a kit may have a part in common with another line. A part settles a
    line when it moved at one place, or when no other unsettled line has it.
    """
    lines = [(line, n, _parts(line)) for line, n in zip(order["lines"], units, strict=True) if n]
    unsettled, shares = [each for each in lines if each[2]], []
    users = Counter(sku for _, _, parts in unsettled for sku in parts)
    while unsettled:
        in_doubt = []
        for line, count, parts in unsettled:
            if share := _share(count, parts, moved, users):
                shares.append((line, share))
                for sku, each in parts.items():
                    users[sku] -= 1
                    moved[sku] -= Counter({place: n * each for place, n in share.items()})
            else:
                in_doubt.append((line, count, parts))
        if len(in_doubt) == len(unsettled):
            break
        unsettled = in_doubt
    return shares + [(line, {}) for line, _, _ in unsettled]


def _share(
    count: int, parts: dict[str, int], moved: dict[str, Counter[str | None]], users: Counter[str]
) -> Places:
    for sku, each in parts.items():
        places = moved[sku]
        if None not in places and len(places) == 1:
            return dict.fromkeys(places, count)
        if None not in places and users[sku] == 1 and places.total() == count * each:
            return {place: units // each for place, units in places.items()}
    return {}


def _parts(line: Json) -> dict[str, int]:
    """The counted stock that one unit of the line takes."""
    parts = line.get("components") or [line | {"quantity": 1}]
    return {part["sku"]: part["quantity"] for part in parts if not part.get("untracked")}


def _allocations(places: Places) -> list[Json]:
    return [{"location": place, "quantity": units} for place, units in places.items() if place]
