"""The process that keeps a data folder's servers running until their last user has gone."""

import os
import signal
import sys
import time
from pathlib import Path

from inventory.embedded import locks
from inventory.embedded.layout import Layout
from inventory.embedded.programs import Postgres, Redis, Server
from inventory.settings import SetupError

_POLL_SECONDS = 0.1
_RESTART_SECONDS = 1.0


def keep(layout: Layout, servers: list[Server]) -> None:
    ready = None
    try:
        for server in servers:
            server.start()
        for server in servers:
            server.await_ready()
        ready = locks.hold(layout.ready_lock)
        # Once taken, this lock keeps new users waiting until this process has ended.
        while locks.take(layout.users_lock) is None:
            time.sleep(_POLL_SECONDS)
            for server in servers:
                if server.has_exited():
                    server.start()
                    time.sleep(_RESTART_SECONDS)
    finally:
        if ready is not None:
            os.close(ready)
        for server in servers:
            server.stop()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    os.umask(0o077)
    folder, bin_dir = Layout(Path(sys.argv[1])), Path(sys.argv[2])
    try:
        keep(folder, [Redis(folder, bin_dir), Postgres(folder, bin_dir)])
    except SetupError as error:
        sys.exit(str(error))
