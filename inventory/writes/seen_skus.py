"""Guesses which SKUs Redis has, so that a batch's first recall can bring those that it lacks.

A wrong guess only costs time: a script asks for what it misses, and ignores what it has.
"""

from collections.abc import Iterable

_SLOTS = 1 << 23


class SeenSkus:
    """One byte a slot, shared by all of a worker's stores."""

    def __init__(self) -> None:
        self._seen, self._used = bytearray(_SLOTS), 0

    def first_seen(self, generation: str, skus: Iterable[str]) -> list[str]:
        """Those that have not been asked about before in this generation."""
        if self._used > _SLOTS // 4:  # Mostly by generations that have ended.
            self._seen, self._used = bytearray(_SLOTS), 0
        seen, salt, new = self._seen, hash(generation), []
        for sku in skus:
            slot = (hash(sku) ^ salt) % _SLOTS
            if not seen[slot]:
                seen[slot] = 1
                new.append(sku)
        self._used += len(new)
        return new
