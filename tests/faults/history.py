"""What the clients asked and what they were told."""

from dataclasses import dataclass, field
from datetime import datetime

from tests.faults.kinds import KINDS


@dataclass
class Attempt:
    sent: float
    ended: float
    status: int | None
    """None when no answer came."""
    answer: dict

    @property
    def succeeded(self):
        return self.status in (200, 201)

    @property
    def in_doubt(self):
        return self.status in (None, 503)


@dataclass
class Operation:
    """One request, however often it was sent."""

    kind: str
    subject: str | None
    """The order, SKU or location that it is about."""
    body: dict
    attempts: list[Attempt] = field(default_factory=list)

    @property
    def order_id(self):
        return self.subject if self.kind == "reserve" or KINDS[self.kind].on_order else None

    @property
    def answers(self):
        return [attempt.answer for attempt in self.attempts if attempt.succeeded]

    @property
    def acknowledged(self):
        return bool(self.answers)

    @property
    def in_doubt(self):
        return any(attempt.in_doubt for attempt in self.attempts)

    @property
    def possible(self):
        return self.acknowledged or self.in_doubt

    @property
    def quantities(self):
        return {line["sku"]: line["quantity"] for line in self.body["lines"]}


def seconds(timestamp):
    return datetime.fromisoformat(timestamp).timestamp()
