"""Runs pytest on other servers: `python -m tests.faults.matrix PYTEST_ARGUMENT...`.

Each run gets a cache folder in which those stand in for the embedded ones.
"""

import os
import subprocess
import sys
from pathlib import Path

from inventory import settings
from inventory.embedded.install import install
from inventory.embedded.servers import programs
from tests.support.process import scratch

_DEBIANS = Path("/usr/bin/redis-server")


def run_on(server, postgres, cache_dir, arguments):
    """`server` is Redis's program, and `postgres` the folder of Postgres's."""
    for program in (server, postgres / "postgres"):
        subprocess.run([program, "--version"], check=True)
    embedded = programs(cache_dir)
    chosen = {program.name: program for program in [*embedded.iterdir(), *postgres.iterdir()]}
    with scratch() as folder:
        prefix = folder / embedded.parent.name
        (prefix / "bin").mkdir(parents=True)
        for marker in embedded.parent.glob(".*"):
            (prefix / marker.name).symlink_to(marker)
        for name, program in (chosen | {"redis-server": server}).items():
            (prefix / "bin" / name).symlink_to(program)
        environment = {**os.environ, "INVENTORY_CACHE_DIR": str(folder)}
        return subprocess.run([sys.executable, "-m", "pytest", *arguments], env=environment)


def main():
    cache_dir = settings.load().cache_dir
    valkey = install(cache_dir / "valkey-9", ["valkey-server 9.*"]) / "valkey-server"
    oldest_postgres = install(cache_dir / "postgresql-14", ["postgresql 14.*"])
    pairs = [(valkey, oldest_postgres)]
    if _DEBIANS.exists():
        pairs.append((_DEBIANS, programs(cache_dir)))
    else:
        print("Skipping Redis 7.0, which needs Debian 12's redis-server package.")
    return max(abs(run_on(*pair, cache_dir, sys.argv[1:]).returncode) for pair in pairs)


if __name__ == "__main__":
    sys.exit(main())
