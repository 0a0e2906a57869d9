"""Attaches to a data folder's servers, and starts them if they are not running."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from inventory.embedded import locks
from inventory.embedded.install import install
from inventory.embedded.layout import SOCKET_PATH_BYTES, Layout
from inventory.settings import ServerUrls, SetupError

# A data folder opens only under the Postgres major version that made it.
_FOLDER = "redis-8-postgresql-18"
_SPECS = ("redis-server 8.*", "postgresql 18.*")
_POLL_SECONDS = 0.02


def programs(cache_dir: Path) -> Path:
    return install(cache_dir / _FOLDER, _SPECS)


@contextmanager
def attach(data_dir: Path, cache_dir: Path) -> Iterator[ServerUrls]:
    """The servers run for as long as any process is attached to them."""
    layout = Layout(data_dir)
    if len(bytes(layout.postgres_socket)) > SOCKET_PATH_BYTES:
        raise SetupError(f"{data_dir} is too long a path for a socket. Shorten INVENTORY_DATA_DIR.")
    try:
        layout.run.mkdir(mode=0o700, parents=True, exist_ok=True)
        share = locks.hold(layout.users_lock, shared=True)
    except OSError as error:
        raise SetupError(f"Cannot use the data folder {data_dir}: {error.strerror}.") from error
    try:
        _await_ready(layout, cache_dir)
        yield layout.urls()
    finally:
        os.close(share)
        while not locks.is_free(layout.keeper_lock) and not _has_users(layout):
            time.sleep(_POLL_SECONDS)


def _has_users(layout: Layout) -> bool:
    # The keeper holds this lock exclusively while it stops the servers.
    return not locks.is_free(layout.users_lock, shared=False) and locks.is_free(layout.users_lock)


def _await_ready(layout: Layout, cache_dir: Path) -> None:
    keeper = None
    while locks.is_free(layout.ready_lock):
        if keeper and keeper.poll() is not None:
            cause = layout.keeper_log.read_text().strip().rpartition("\n")[2]
            raise SetupError(cause or "The embedded servers stopped as they started.")
        if not keeper and (lock := locks.take(layout.keeper_lock)) is not None:
            try:
                keeper = _start_keeper(layout, programs(cache_dir), lock)
            finally:
                os.close(lock)
        time.sleep(_POLL_SECONDS)


def _start_keeper(layout: Layout, bin_dir: Path, lock: int) -> subprocess.Popen[bytes]:
    with layout.keeper_log.open("w") as log:
        # In its own session, so that Ctrl-C lets the service drain before the servers stop.
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "inventory.embedded.keeper", layout.data_dir, bin_dir],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock],
            start_new_session=True,
        )
