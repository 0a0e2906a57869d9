"""The levels that a whole snapshot omits."""

from collections.abc import Iterable, Sequence

from inventory.contract import limits
from inventory.contract.fields import DEFAULT_LOCATION
from inventory.sheets.cells import folded, ungarbled
from inventory.sheets.entries import Entry, Held
from inventory.sheets.reading.gathering import too_many_levels


def omitted(entries: Sequence[Entry], levels: Iterable[Held]) -> list[Entry]:
    """A zero for each level that has stock at the file's locations, and that no row names.

    A row whose location is not sure spares its SKU everywhere. One whose SKU the store does not
    have spares those that look like it.
    """
    named: dict[str, list[str | None]] = {}
    locations, unplaced = set(), set()
    for entry in entries:
        places = named.setdefault(entry.sku, [])
        if entry.location and not (entry.is_unplaced and entry.set_aside):
            locations.add(entry.location)
            places.append(entry.location)
            if entry.is_unplaced:
                unplaced.add(entry.sku)
        else:
            places.append(None)
    unknown, found = set(named), []
    for sku, location, on_hand in levels:
        unknown.discard(sku)
        if on_hand and location == DEFAULT_LOCATION:
            unplaced.discard(sku)  # Its row is then taken to mean this level.
        if on_hand and location in locations and not _spares(named.get(sku, ()), location):
            found.append((sku, location))
    if len(entries) + len(found) > limits.FILE_ENTRIES:
        raise too_many_levels()
    alike: dict[str, list[str | None]] = {}
    stripped: dict[str, list[str | None]] = {}
    for sku in unknown:
        alike.setdefault(folded(ungarbled(sku)), []).extend(named[sku])
    for entry in entries:
        if entry.may_lack_zeros and entry.sku in unknown:
            stripped[entry.sku.lstrip("0")] = named[entry.sku]
    # An export omits the levels that were made after it, and says nothing against those.
    stamp = min((entry.stamp for entry in entries if entry.stamp), default=None)
    return [
        Entry(None, sku, location, stamp=stamp)
        for sku, location in found
        if sku not in unplaced
        and not _spares(alike.get(folded(sku), ()), location)
        and not _spares(stripped.get(sku.lstrip("0"), ()), location)
    ]


def _spares(named: Sequence[str | None], location: str) -> bool:
    return location in named or None in named
