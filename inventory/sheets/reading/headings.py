"""The headings of our layout, and of those that shops' systems export."""

import re
from collections.abc import Sequence

from inventory.contract.imports import ImportOptions
from inventory.sheets.cells import folded

Names = Sequence[set[str]]
"""Headings for one purpose, best first. Two that are equally good are a doubt."""


def key(heading: str) -> str:
    """The question mark stays: WooCommerce's `In stock?` is no quantity."""
    return re.sub(r"\(not editable\)|[^\w?]|_", "", heading.casefold())


def names(*ranks: str) -> Names:
    return [{key(name) for name in rank.split(",")} for rank in ranks]


SKU = names(
    "sku",
    "variant sku, product sku, item sku, seller sku, sku code, sku id, sku number, "
    "custom label (sku), custom label",
    "stock code, item code, product code, item number, item no, part number, article number",
)
LOCATION = names(
    "location, location code, source code",
    "location name, warehouse, warehouse code",
    "site, site code",
)
QUANTITY = names(
    "on hand (new)",
    "on hand, on hand quantity, on hand qty, quantity on hand, qty on hand, stock on hand, "
    "units on hand, qoh, soh, counted, counted quantity, counted qty, physical count, "
    "new quantity, new qty",
    "quantity, qty, stock, stock quantity, stock qty, stock level, stock count, current stock, "
    "quantity in stock, qty in stock, units in stock, inventory, inventory quantity, "
    "inventory qty, inventory level, variant inventory qty, count",
    "in stock, units",
    "on hand (current)",
    "available, available quantity, quantity available, qty available, available stock",
)
AVAILABLE = QUANTITY[-1:]
ON_HAND = QUANTITY[0] | QUANTITY[1] | QUANTITY[4]
WEAK = QUANTITY[3]
"""These may hold a yes or no, or the size of a pack."""
RECEIVED = names(
    "received, received quantity, received qty, quantity received, qty received, units received",
    "delivered, delivered quantity, delivered qty, quantity delivered, qty delivered",
)
EXPECTED = names("expected on hand, on hand (current)")
TRACKER = names("variant inventory tracker, inventory tracker")

is_shopifys_own = re.compile(
    r"handle|title|option\d(name|value|linkedto)|sku|hscode|coo|binname"
).fullmatch
is_shopifys_option = re.compile(r"option\d(name|value)").fullmatch
mentions_quantity = re.compile(r"qty|quantity|avail|onhand").search
may_be_location = re.compile(
    r"(stock|inventory)?(branch|outlet|store|shop|depot|site|warehouse|location)"
    r"(name|code|id|no|number)?"
).fullmatch
divides_a_level = re.compile(
    r"(stock|storage)?(bin|lot|batch|serial|shelf|rack|aisle|bay|pallet|exp|expiry|expires"
    r"|expiration|bestbefore|useby)(name|code|id|no|nr|number|date|location)?"
).fullmatch
mentions_sku = re.compile(r"(?<![a-z])skus?(?![a-z])", re.IGNORECASE).search
squares_quantity = re.compile(r"\s*(current|new)[ _]quantity[ _]+(\S.*)", re.IGNORECASE).fullmatch


def matching(headings: Sequence[str], given: str) -> list[int]:
    """Where the heading that a caller gave stands: as it is written, or else more loosely."""
    for form in (str.strip, lambda text: folded(text.strip()), lambda text: key(folded(text))):
        wanted = form(given)
        if wanted and (found := [at for at, each in enumerate(headings) if form(each) == wanted]):
            return found
    return []


def likeness(cells: Sequence[str], options: ImportOptions) -> int:
    """How much a row looks like a header: 2 if it names the SKU and a quantity, 0 if no SKU."""
    keys = set(map(key, cells))

    def has(given: str | None, ranks: Names) -> bool:
        return bool(matching(cells, given)) if given else any(keys & rank for rank in ranks)

    if not has(options.sku_column, SKU):
        return 0
    return 2 if has(options.quantity_column, QUANTITY) else 1
