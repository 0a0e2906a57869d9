"""Matches a file's locations to the store's."""

from inventory.contract import limits
from inventory.sheets.cells import BadCell, name_in, shown
from inventory.sheets.plan import Setting


class Places:
    def __init__(self, setting: Setting) -> None:
        self._may_create = setting.create_locations
        self._codes = {code: code for code in setting.locations}
        self._by_folded: dict[str, list[str]] = {}
        for code in setting.locations:
            self._by_folded.setdefault(code.casefold(), []).append(code)
        self._count = len(setting.locations)
        self.new: list[str] = []

    def knows(self, cell: str) -> bool:
        return cell.strip().casefold() in self._by_folded

    def code(self, cell: str) -> str:
        """An exact match wins. Otherwise letter case does not matter, if only one fits."""
        if cell not in self._codes:
            name = name_in(cell, "location")
            fitting = self._by_folded.get(name.casefold()) or [self._create(name)]
            if name not in fitting and len(fitting) > 1:
                both = " or ".join(map(shown, fitting[:2]))
                raise BadCell(f"The location {shown(name)} could be {both}. Write it exactly.")
            self._codes[cell] = name if name in fitting else fitting[0]
        return self._codes[cell]

    def _create(self, name: str) -> str:
        if not self._may_create:
            raise BadCell(
                f"The store has no location {shown(name)}. "
                "Correct it, or import with `create_locations`."
            )
        if self._count + len(self.new) >= limits.LOCATIONS:
            raise BadCell(
                f"The location {shown(name)} is one too many: a store has {limits.LOCATIONS:,}."
            )
        self.new.append(name)
        self._by_folded[name.casefold()] = [name]
        return name
