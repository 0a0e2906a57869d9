"""Which column is which, in our layout and in those of Shopify, Magento and WooCommerce."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from inventory.sheets.cells import BadFile, shown

Names = Sequence[set[str]]
"""Headings for one purpose, best first. Two that are equally good are a doubt."""


def _key(heading: str) -> str:
    """The question mark stays: WooCommerce's `In stock?` is no quantity."""
    return re.sub(r"\(not editable\)|[^\w?]|_", "", heading.casefold())


def _names(*ranks: str) -> Names:
    return [{_key(name) for name in rank.split(",")} for rank in ranks]


_SKU = _names(
    "sku",
    "variant sku, product sku, item sku, seller sku, sku code, sku id, sku number",
    "stock code, item code, product code, item number, item no, part number, article number",
)
_LOCATION = _names(
    "location, location code, source code", "location name, warehouse, warehouse code"
)
_AVAILABLE = "available, available quantity, quantity available, qty available, available stock"
_QUANTITY = _names(
    "on hand (new)",
    "on hand, on hand quantity, on hand qty, quantity on hand, qty on hand, stock on hand, "
    "units on hand, qoh, soh, counted, counted quantity, counted qty, physical count, "
    "new quantity, new qty",
    "quantity, qty, stock, stock quantity, stock qty, stock level, stock count, current stock, "
    "quantity in stock, qty in stock, units in stock, inventory, inventory quantity, "
    "inventory qty, inventory level, variant inventory qty, count",
    "in stock, units",
    "on hand (current)",
    _AVAILABLE,
)
_EXPECTED = _names("expected on hand, on hand (current)")
_STATUS = _names("status")
_SHOPIFYS_OWN = re.compile(r"handle|title|option\d(name|value)|sku|hscode|coo|binname")


@dataclass
class Columns:
    headings: Sequence[str]
    sku: int
    quantity: int | None = None
    location: int | None = None
    expected: int | None = None
    """What was on hand when the file was exported."""
    status: int | None = None
    """Magento's."""
    by_location: list[int] = field(default_factory=list)
    """With no quantity column: those that may each be a location's."""
    is_shopifys: bool = False
    blank_is_untouched: bool = False
    """Shopify leaves `On hand (new)` empty until somebody fills it."""

    @property
    def counts_available(self) -> bool:
        return self.quantity is not None and _key(self.headings[self.quantity]) in _QUANTITY[-1]


def likeness(cells: Sequence[str]) -> int:
    """How much a row looks like a header: 2 if it names the SKU and a quantity, 0 if no SKU."""
    keys = set(map(_key, cells))
    if not any(keys & rank for rank in _SKU):
        return 0
    return 2 if any(keys & rank for rank in _QUANTITY) else 1


def columns_of(headings: Sequence[str], row: int) -> Columns:
    """`headings` has some likeness to a header."""
    keys = [_key(heading) for heading in headings]

    def find(purpose: str, names: Names) -> int | None:
        for rank in names:
            found = [at for at, key in enumerate(keys) if key in rank]
            if len(found) > 1:
                both = " and ".join(shown(headings[at].strip()) for at in found[:2])
                message = f"The columns {both} could each be the {purpose}. Rename or remove one."
                raise BadFile(message, row)
            if found:
                return found[0]
        return None

    sku = find("SKU", _SKU)
    assert sku is not None
    columns = Columns(headings, sku, find("quantity", _QUANTITY), find("location", _LOCATION))
    columns.expected = find("expected quantity", _EXPECTED)
    columns.blank_is_untouched = "onhandnew" in keys
    if "sourcecode" in keys:
        columns.status = find("status", _STATUS)
    if columns.quantity is None and columns.location is None:
        columns.is_shopifys = "handle" in keys
        columns.by_location = [
            at
            for at, heading in enumerate(headings)
            if at != sku and heading.strip() and not _SHOPIFYS_OWN.fullmatch(keys[at])
        ]
    return columns
