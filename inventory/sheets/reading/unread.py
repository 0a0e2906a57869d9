"""Watches what is not read, columns and titles, for something that says where the stock is."""

import re
from collections.abc import Sequence
from unicodedata import normalize

from inventory.contract import limits
from inventory.contract.fields import DEFAULT_LOCATION
from inventory.sheets.cells import BadFile, folded, legible, shown
from inventory.sheets.reading import headings as known
from inventory.sheets.reading.columns import Columns
from inventory.sheets.reading.places import Places
from inventory.sheets.reading.rows import Row

_labelled = re.compile(r"\b(\w+)\s*:(?=\s*\w)").findall


class Unread:
    def __init__(self, columns: Columns, places: Places) -> None:
        self._columns = columns
        self._fitting = dict(places.fitting)
        # A column that is not read may be in any encoding, so its accents could be anything.
        for name, codes in places.fitting.items():
            self._fitting.setdefault(_without_accents(name), codes)
        self._watched = columns.unread(lambda _: True)
        self._others: dict[int, str] = {}
        self._elsewhere: dict[int, str] = {}

    def watch(self, cells: Sequence[str], location: str) -> None:
        """`location` is where the row's stock is going."""
        for at in self._watched:
            if value := cells[at].strip():
                codes = self._named_by(value) if len(value) <= limits.ID_LENGTH else None
                if not codes:
                    self._others.setdefault(at, value)
                    if "location" in self._columns.at:  # Then `check` will let it pass.
                        self._watched = [each for each in self._watched if each != at]
                elif location not in codes:
                    self._elsewhere.setdefault(at, value)

    def check(self) -> None:
        """A number may match by chance, and so may any value beside a location column."""
        columns = self._columns
        for at, value in self._elsewhere.items():
            is_slight = value.isdecimal() or "location" in columns.at
            if not (is_slight and at in self._others):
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
        for at in () if "location" in columns.at else columns.unread(known.may_be_location):
            if at in self._others:
                raise BadFile(
                    f"The column {columns.named(at)} could hold new locations, such as "
                    f"{shown(self._others[at])}, and is not read. Give it as `location_column`, "
                    "with `create_locations`. If it means something else, give `location`.",
                    columns.row,
                )

    def check_titles(self, titles: Sequence[Row]) -> None:
        """For a file with rows that would go to `default` for want of a location."""
        own = [_words(name) for name, codes in self._fitting.items() if DEFAULT_LOCATION in codes]
        others = {_words(name) for name in self._fitting if any(map(str.isalpha, name))} - {*own}
        for row, cells in titles:
            title = " ".join(cells).strip()
            words = _words(title)
            for name in own:
                words = words.replace(name, " ")
            is_labelled = words == _words(title) and any(
                known.may_be_location(known.key(label)) for label in _labelled(title)
            )
            if is_labelled or any(name in words for name in others):
                raise BadFile(
                    f"The stock could be at the location in the title {shown(title)}, or at "
                    f"{shown(DEFAULT_LOCATION)}. Say which with `location`.",
                    row,
                )

    def _named_by(self, value: str) -> list[str] | None:
        name = folded(value)
        if name.isascii() or name.isprintable():
            return self._fitting.get(name)
        return self._fitting.get(_without_accents(name))


def _words(text: str) -> str:
    """With a space on each side of every word, so that only whole words match."""
    plain = folded(text) if legible(text) == text else _without_accents(folded(text))
    return " " + " ".join(re.findall(r"[\w?]+", plain)) + " "


def _without_accents(name: str) -> str:
    """Each letter that is not plain ASCII becomes `?`."""
    return normalize("NFC", name).encode("ascii", "replace").decode()
