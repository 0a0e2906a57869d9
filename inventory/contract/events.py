"""What subscribers hear."""

from typing import Any

from msgspec import Struct

from inventory.contract.fields import timestamp

ALERT_CHANNEL = "stock:alert"
ALERT_TYPES = ("stock.low", "stock.recovered", "stock.out", "stock.back_in", "stock.short")


class Event(Struct):
    id: int
    type: str
    at_ms: int
    fields: dict[str, Any]

    def message(self, store: str) -> dict[str, Any]:
        return {
            "id": str(self.id),
            "type": self.type,
            "store": store,
            "timestamp": timestamp(self.at_ms),
            **self.fields,
        }
