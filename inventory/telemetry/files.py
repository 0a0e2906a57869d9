"""The files in which workers share their metrics, and which a cleaner of /tmp may take."""

import os
import secrets
from pathlib import Path

from prometheus_client import values

from inventory import settings

_KINDS = "counter", "histogram"
_name = secrets.token_hex(8)
"""In this worker's files' names. When it changes, prometheus_client starts new ones from zero."""


def share() -> None:
    """Comes before any metric is made."""
    if folder := settings.metrics_folder():
        _make(Path(folder))
        values.ValueClass = values.MultiProcessValue(lambda: _name)  # type: ignore[no-untyped-call]


def renew_if_gone() -> bool:
    global _name
    folder = settings.metrics_folder()
    if not folder or all(Path(folder, f"{kind}_{_name}.db").exists() for kind in _KINDS):
        return False
    _make(Path(folder))
    _name = secrets.token_hex(8)
    return True


def _make(folder: Path) -> None:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if folder.lstat().st_uid != os.geteuid():
        raise PermissionError(f"{folder} was removed, and another user has taken its name")
