"""What the service's answers imply about its stock. It shares no rule with the service."""

from collections import Counter
from typing import Any


class Tally:
    def __init__(self, opening_stock: dict[str, int]) -> None:
        self.opening_stock = opening_stock
        self.outcomes: Counter[str] = Counter()
        self.corrections: Counter[str] = Counter()
        self.faults: list[str] = []
        self.oversold: set[str] = set()
        self._taken: Counter[str] = Counter()
        self._shipped: Counter[str] = Counter()
        self._added: Counter[str] = Counter()
        self._written_off: Counter[str] = Counter()

    def write_offs_so_far(self, units: Counter[str]) -> dict[str, int]:
        """Taken before asking for units: the service must have these behind it when it decides."""
        return {sku: self._written_off[sku] for sku in units}

    def take(self, units: Counter[str], written_off: dict[str, int]) -> None:
        """The service has promised these units, and nothing can take them back unasked."""
        self._taken.update(units)
        for sku in units:
            if self._taken[sku] > self.opening_stock[sku] + self._added[sku] - written_off[sku]:
                self.oversold.add(sku)

    def add(self, units: Counter[str]) -> None:
        """Called before asking, since the units may be sold before the answer is here."""
        self._added.update(units)

    def write_off(self, sku: str, units: int) -> None:
        self._written_off[sku] += units

    def give_back(self, units: Counter[str]) -> None:
        """Called before asking for a release, so that `take` never overcounts."""
        self._taken.subtract(units)

    def ship(self, units: Counter[str]) -> None:
        self._shipped.update(units)

    def compare(self, sku: str, stock: dict[str, Any]) -> None:
        """Holds the service's final counts against the ones worked out here."""
        supply = self.opening_stock[sku] + self._added[sku] - self._written_off[sku]
        taken, shipped = self._taken[sku], self._shipped[sku]
        right = (supply - shipped, taken - shipped, supply - taken)
        given = (stock.get("on_hand"), stock.get("reserved"), stock.get("available"))
        if given != right:
            self.faults.append(
                f"{sku}: on hand, reserved and available are {given}, and should be {right}"
            )

    def problems(self) -> list[str]:
        return [f"{sku} was oversold" for sku in sorted(self.oversold)] + self.faults
