"""Every write that the clients make: its route, and what the checker may expect of it.

A new operation needs a row here and a step in flows.py. With `shelves` or `sets`, the checker then
holds it to the promises with no more code.
"""

from collections.abc import Callable
from dataclasses import dataclass

_ORDER = "/v1/reservations/{}"


@dataclass(frozen=True)
class Kind:
    route: str
    shelves: Callable[[dict], dict] | None = None
    """Gives, from a body with an `id`, what its movements must report at each (SKU, location)."""
    counts: bool = False
    """What it reports is the level's figure, not a change to it."""
    sets: str | None = None
    """Where to read the body's fields back. The last write wins."""
    once: bool = True
    """However late it is sent again, it changes nothing more."""

    @property
    def on_order(self):
        return _ORDER in self.route


def _lines(field):
    def shelves(body):
        place = body.get("location", "default")
        return {(line["sku"], line.get("location", place)): line[field] for line in body["lines"]}

    return shelves


def _transfer(body):
    return {
        (line["sku"], body[end]): sign * line["quantity"]
        for line in body["lines"]
        for end, sign in (("from", -1), ("to", 1))
    }


KINDS = {
    "reserve": Kind("POST /v1/reservations"),
    "reserve_batch": Kind("POST /v1/batch/reservations", once=False),
    "confirm": Kind(f"POST {_ORDER}/confirm"),
    "extend": Kind(f"POST {_ORDER}/extend", once=False),
    "expire": Kind(f"POST {_ORDER}/expire", once=False),
    "amend": Kind(f"PUT {_ORDER}/lines"),
    "release": Kind(f"POST {_ORDER}/release"),
    "lock": Kind(f"POST {_ORDER}/lock", once=False),
    "extend_lock": Kind(f"POST {_ORDER}/lock/extend", once=False),
    "release_lock": Kind(f"POST {_ORDER}/lock/release", once=False),
    "fulfil": Kind(f"POST {_ORDER}/fulfilments"),
    "return": Kind(f"POST {_ORDER}/returns", _lines("quantity")),
    "restock": Kind("POST /v1/restocks", _lines("quantity")),
    "adjust": Kind("POST /v1/adjustments", _lines("delta")),
    "transfer": Kind("POST /v1/transfers", _transfer),
    "count": Kind("POST /v1/counts", _lines("on_hand"), counts=True),
    "import": Kind("POST /v1/imports", _lines("on_hand"), counts=True),
    "set_policy": Kind("PATCH /v1/stock/{}", sets="/v1/stock/{}", once=False),
    "set_location": Kind("PUT /v1/locations/{}", sets="/v1/locations", once=False),
    "set_store": Kind("PATCH /v1/store", sets="/v1/store", once=False),
}
