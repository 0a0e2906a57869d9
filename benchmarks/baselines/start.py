"""Stocks and starts the baselines, on the product's own servers."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from benchmarks.rig import Rig, Server, free_port
from inventory.api.server.workers import config, supervise

_HERE = Path(__file__).parent


def start_baselines(
    stack: ExitStack, rig: Rig, skus: Sequence[str], workers: int
) -> dict[str, Server]:
    rig.redis.mset({f"stock:{sku}": 10**9 for sku in skus})
    rows = ", ".join(f"('{sku}', {10**9})" for sku in skus)
    rig.sql(f"{(_HERE / 'postgres.sql').read_text()} INSERT INTO baseline.stock VALUES {rows};")
    servers = {}
    for name in ("recipe", "postgres"):
        port = free_port()
        command = [sys.executable, "-m", __spec__.name, name, str(port), str(workers)]
        servers[name] = stack.enter_context(rig.run(command, port, {}))
    if shutil.which("npm"):
        folder, port = rig.folder / "node", free_port()
        install = ["npm", "install", "--silent", "--prefix", str(folder), "fastify@5", "ioredis@5"]
        subprocess.run(install, check=True)
        files = _HERE / "recipe.js", rig.layout.redis_socket, _HERE / "recipe.lua"
        modules = {"NODE_PATH": str(folder / "node_modules")}
        servers["node"] = stack.enter_context(rig.run(["node", *files, str(port)], port, modules))
    return servers


if __name__ == "__main__":  # A Python baseline, on the product's server and settings.
    name, port, count = sys.argv[1:]
    app = partial(resolve_name, f"{__package__}.{name}:app")
    supervise(config(app, fast_lane=False), ("127.0.0.1", int(port)), int(count))
