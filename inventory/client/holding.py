"""What the blocks that hold stock or a lock decide, apart from their I/O."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from inventory.client import errors
from inventory.contract.refusals import Refusal

RENEWALS_PER_LEASE = 3
"""So that a lease outlives one renewal that fails."""


class HeldLock:
    """An order's lock. Give `token` as `lock_token` to fulfil, amend or release the order."""

    def __init__(self, ttl_seconds: int) -> None:
        self.token = secrets.token_urlsafe()
        self.fence = 0
        self._ttl_seconds = ttl_seconds
        self._good_until = time.monotonic() + ttl_seconds

    @property
    def lost(self) -> bool:
        """The service said that the lease lapsed, or has not renewed it in time."""
        return time.monotonic() >= self._good_until

    def check(self) -> None:
        """Raises `LockLost` if it is lost."""
        if self.lost:
            raise errors.foreseen(Refusal("lock_lost", "The lock's lease lapsed."))

    def _until_renewal(self) -> float:
        return self._ttl_seconds / RENEWALS_PER_LEASE

    @contextmanager
    def _renewing(self) -> Iterator[None]:
        asked_at = time.monotonic()  # The service starts the lease no earlier than this.
        with suppress(errors.InventoryError):
            try:
                yield
                self._good_until = asked_at + self._ttl_seconds
            except errors.LockLost:
                self._good_until = asked_at


@contextmanager
def ending_hold_after(error: BaseException) -> Iterator[None]:
    """The block's own error is the one to raise, whatever becomes of the hold."""
    try:
        yield
    except errors.InventoryError as failed:
        error.add_note(f"The hold was not ended: {failed}")
