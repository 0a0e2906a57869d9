"""Runs pytest on the other kinds of Redis: `python -m tests.faults.matrix PYTEST_ARGUMENT...`.

Each run gets a cache folder in which that server stands in for the embedded one.
"""

import os
import subprocess
import sys
from pathlib import Path

from inventory import settings
from inventory.embedded.install import install
from inventory.embedded.servers import programs
from tests.faults.servers import scratch

_DEBIANS = Path("/usr/bin/redis-server")


def run_on(server, cache_dir, arguments):
    subprocess.run([server, "--version"], check=True)
    embedded = programs(cache_dir)
    with scratch() as folder:
        folder.chmod(0o755)  # Postgres may run as another user.
        prefix = folder / embedded.parent.name
        (prefix / "bin").mkdir(parents=True)
        for marker in embedded.parent.glob(".*"):
            (prefix / marker.name).symlink_to(marker)
        for program in embedded.iterdir():
            target = server if program.name == "redis-server" else program
            (prefix / "bin" / program.name).symlink_to(target)
        environment = {**os.environ, "INVENTORY_CACHE_DIR": str(folder)}
        return subprocess.run([sys.executable, "-m", "pytest", *arguments], env=environment)


def main():
    cache_dir = settings.load().cache_dir
    servers = [install(cache_dir / "valkey-9", ["valkey-server 9.*"]) / "valkey-server"]
    if _DEBIANS.exists():
        servers.append(_DEBIANS)
    else:
        print("Skipping Redis 7.0, which needs Debian 12's redis-server package.")
    return max(abs(run_on(server, cache_dir, sys.argv[1:]).returncode) for server in servers)


if __name__ == "__main__":
    sys.exit(main())
