"""What the service's answers imply about its stock. It shares no rule with the service."""

from collections import Counter
from typing import Any


class Tally:
    def __init__(self, opening_stock: dict[str, int]) -> None:
        self.opening_stock = opening_stock
        self.outcomes: Counter[str] = Counter()
        self.faults: list[str] = []
        self.oversold: set[str] = set()
        self._taken: Counter[str] = Counter()
        self._shipped: Counter[str] = Counter()

    def take(self, units: Counter[str]) -> None:
        """The service has promised these units, and nothing can take them back unasked."""
        self._taken.update(units)
        self.oversold.update(sku for sku in units if self._taken[sku] > self.opening_stock[sku])

    def give_back(self, units: Counter[str]) -> None:
        """Called before asking for a release, so that `take` never overcounts."""
        self._taken.subtract(units)

    def ship(self, units: Counter[str]) -> None:
        self._shipped.update(units)

    def compare(self, sku: str, stock: dict[str, Any]) -> None:
        """Holds the service's final counts against the ones worked out here."""
        opening, taken, shipped = self.opening_stock[sku], self._taken[sku], self._shipped[sku]
        right = (opening - shipped, taken - shipped, opening - taken)
        given = (stock.get("on_hand"), stock.get("reserved"), stock.get("available"))
        if given != right:
            self.faults.append(
                f"{sku}: on hand, reserved and available are {given}, and should be {right}"
            )

    def problems(self) -> list[str]:
        return [f"{sku} was oversold" for sku in sorted(self.oversold)] + self.faults
