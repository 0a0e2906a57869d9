"""File locks. The kernel frees them however their holders end, so they never go stale."""

import fcntl
import os
from pathlib import Path


def take(path: Path, *, shared: bool = False, wait: bool = False) -> int | None:
    """A descriptor that holds the lock until it is closed, or None if somebody else has it."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        fcntl.flock(descriptor, mode if wait else mode | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def hold(path: Path, *, shared: bool = False) -> int:
    """Waits for the lock."""
    descriptor = take(path, shared=shared, wait=True)
    assert descriptor is not None
    return descriptor


def is_free(path: Path, *, shared: bool = True) -> bool:
    descriptor = take(path, shared=shared)
    if descriptor is not None:
        os.close(descriptor)
    return descriptor is not None
