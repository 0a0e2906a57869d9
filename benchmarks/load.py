"""Load from wrk, shaped by load.lua."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

import msgspec

from benchmarks.rig import KEY, Rig, Server, cpu_seconds
from inventory import settings
from inventory.embedded.install import install


class Run(msgspec.Struct):
    seconds: float
    p50_ms: float
    p99_ms: float
    lost: int
    statuses: dict[int, int]
    answered: list[str] = []
    """The orders that were reserved."""
    cpu_seconds: dict[str, float] = {}

    @property
    def done(self) -> int:
        """Orders reserved, or requests answered where none reserves."""
        return len(self.answered) or sum(self.statuses.values())

    @property
    def rate(self) -> float:
        return self.done / self.seconds

    def expect(self, *statuses: int) -> "Run":
        if self.lost or not self.statuses or set(self.statuses) - set(statuses):
            raise SystemExit(f"Expected {statuses}, but had {self.statuses} and {self.lost} lost.")
        return self


def load(
    rig: Rig,
    server: Server,
    shape: str,
    seconds: int,
    *,
    connections: int = 256,
    skus: int = 9000,
    keys: Sequence[str] = (KEY,),
) -> Run:
    wrk = install(settings.load().cache_dir / "wrk", ["wrk"]) / "wrk"
    ids, pids = rig.folder / "answered", {"API": server.pid, **rig.pids}
    options = "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=10s"
    script = "-s", Path(__file__).with_suffix(".lua"), server.url
    arguments = os.urandom(4).hex(), ids, ",".join(keys), shape, str(skus)
    before = {name: cpu_seconds(pid) for name, pid in pids.items()}
    output = subprocess.check_output([wrk, *options, *script, "--", *arguments])
    run = msgspec.json.decode(output.splitlines()[-1], type=Run)
    run.cpu_seconds = {name: cpu_seconds(pid) - before[name] for name, pid in pids.items()}
    run.answered = ids.read_text().split()
    return run


def check_in_ledger(rig: Rig, answered: Sequence[str]) -> None:
    ids = "\n".join(answered)
    missing = rig.sql(f"""
CREATE TEMPORARY TABLE answered (order_id text COLLATE "C");
COPY answered FROM STDIN;
{ids}
\\.
SELECT count(*) FROM (TABLE answered EXCEPT SELECT order_id FROM inventory.reservations) AS lost;
""")
    if missing != "0":
        raise SystemExit(f"{missing} answered orders are not in the ledger.")
