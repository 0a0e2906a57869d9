"""Watches the columns that are not read, for one that says where the stock is."""

from collections.abc import Sequence
from unicodedata import normalize

from inventory.contract import limits
from inventory.sheets.cells import BadFile, folded, shown
from inventory.sheets.reading.columns import Columns
from inventory.sheets.reading.places import Places


class Unread:
    def __init__(self, columns: Columns, places: Places) -> None:
        self._columns = columns
        self._fitting = dict(places.fitting)
        # A column that is not read may be in any encoding, so its accents could be anything.
        for name, codes in places.fitting.items():
            self._fitting.setdefault(_without_accents(name), codes)
        used = columns.uses()
        self._watched = [at for at in range(len(columns.headings)) if at not in used]
        self._has_others: set[int] = set()
        self._elsewhere: dict[int, str] = {}

    def watch(self, cells: Sequence[str], location: str) -> None:
        """`location` is where the row's stock is going."""
        for at in self._watched:
            if at < len(cells) and (value := cells[at].strip()):
                codes = self._named_by(value) if len(value) <= limits.ID_LENGTH else None
                if not codes:
                    self._has_others.add(at)
                elif location not in codes:
                    self._elsewhere.setdefault(at, value)

    def check(self) -> None:
        """A number may match by chance, and so may any value beside a location column."""
        columns = self._columns
        for at, value in self._elsewhere.items():
            is_slight = value.isdecimal() or "location" in columns.at
            if not (is_slight and at in self._has_others):
                other = columns.at.get("location")
                raise BadFile(
                    f"The column {columns.named(at)} names the store's locations, such as "
                    f"{shown(value)}, and is not read. Give it as `location_column`. "
                    + (
                        "If it means something else, give `location`."
                        if other is None
                        else f"If {columns.named(other)} is the location, give that."
                    ),
                    columns.row,
                )

    def _named_by(self, value: str) -> list[str] | None:
        name = folded(value)
        if name.isascii() or name.isprintable():
            return self._fitting.get(name)
        return self._fitting.get(_without_accents(name))


def _without_accents(name: str) -> str:
    """Each letter that is not plain ASCII becomes `?`."""
    return normalize("NFC", name).encode("ascii", "replace").decode()
