"""Matches a file's locations to the store's."""

from unicodedata import normalize

from inventory.contract import limits
from inventory.sheets.cells import BadCell, folded, hidden_flaw, name_in, shown
from inventory.sheets.entries import Setting


class Places:
    def __init__(self, setting: Setting) -> None:
        self._may_create = setting.options.create_locations
        self._codes = {code: code for code in setting.locations}
        self.fitting: dict[str, list[str]] = {}
        """The codes that each folded code or name could mean."""
        for code, name in setting.locations.items():
            for written in {folded(code), folded((name or "").strip())} - {""}:
                self.fitting.setdefault(written, []).append(code)
        self._count = len(setting.locations)
        self.new: list[str] = []

    def knows(self, cell: str) -> bool:
        return folded(cell.strip()) in self.fitting

    def code(self, cell: str) -> str:
        """An exact code wins. Otherwise a code or name that looks the same, if only one does."""
        if cell not in self._codes:
            name = name_in(cell, "location")
            fitting = self.fitting.get(folded(name)) or [self._create(normalize("NFC", name))]
            if name not in fitting and len(fitting) > 1:
                both = " or ".join(map(shown, fitting[:2]))
                raise BadCell(f"The location {shown(name)} could be {both}. Write its code.")
            self._codes[cell] = name if name in fitting else fitting[0]
        return self._codes[cell]

    def _create(self, name: str) -> str:
        if not self._may_create:
            raise BadCell(
                f"The store has no location {shown(name)}. "
                "Correct it, or import with `create_locations`."
            )
        if flaw := hidden_flaw(name):
            raise BadCell(f"The new location {shown(name)} {flaw}. Type it again.")
        if self._count + len(self.new) >= limits.LOCATIONS:
            raise BadCell(
                f"The location {shown(name)} is one too many: a store has {limits.LOCATIONS:,}."
            )
        self.new.append(name)
        self.fitting[folded(name)] = [name]
        return name
