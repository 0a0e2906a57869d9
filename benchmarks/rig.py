"""What every benchmark stands on: fresh embedded servers, and processes that use them."""

import asyncio
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import psutil
import redis

from inventory import runtime, settings
from inventory.embedded.layout import Layout
from inventory.embedded.servers import attach, programs
from inventory.ledger.access import keys, stores

KEY = "key-for-benchmarks"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def cpu_seconds(pid: int) -> float:
    """Of a process and all its descendants, living or not."""
    root, total = psutil.Process(pid), 0.0
    for process in (root, *root.children(recursive=True)):
        try:
            total += sum(process.cpu_times()[:4])
        except psutil.NoSuchProcess:
            continue
    return total


@dataclass
class Server:
    """An HTTP server under test, and a client that has the admin key."""

    url: str
    pid: int
    http: httpx.Client

    def call(self, method: str, path: str, body: object = None) -> Any:
        return self.http.request(method, path, json=body).raise_for_status().json()

    def restock(self, skus: Sequence[str], quantity: int = 10**9) -> None:
        for at in range(0, len(skus), 2000):
            lines = [{"sku": sku, "quantity": quantity} for sku in skus[at : at + 2000]]
            self.call("POST", "/v1/restocks", {"id": os.urandom(8).hex(), "lines": lines})


class Rig:
    def __init__(self, folder: Path, urls: settings.ServerUrls) -> None:
        self.folder, self.urls, self.layout = folder, urls, Layout(folder)
        self.redis = redis.Redis.from_url(urls.redis)
        self.environment = {
            **os.environ,
            "INVENTORY_REDIS_URL": urls.redis,
            "INVENTORY_DATABASE_URL": urls.database,
            "INVENTORY_ADMIN_KEY": KEY,
            "INVENTORY_LOG_LEVEL": "error",
        }

    @property
    def pids(self) -> dict[str, int]:
        files = self.layout.run / "redis.pid", self.layout.postgres / "postmaster.pid"
        redis_pid, postgres_pid = (int(file.read_text().split()[0]) for file in files)
        return {"Redis": redis_pid, "Postgres": postgres_pid}

    def sql(self, script: str) -> str:
        psql = programs(settings.load().cache_dir) / "psql"
        options = "-qAtX", "-v", "ON_ERROR_STOP=1", self.urls.database
        done = subprocess.run([psql, *options], input=script, text=True, stdout=subprocess.PIPE)
        done.check_returncode()
        return done.stdout.strip()

    def new_stores(self, count: int) -> list[str]:
        """An admin key for each."""

        async def create() -> list[str]:
            async with runtime.connect(self.urls) as service:
                made = [await stores.create(service.ledger, f"store-{n}") for n in range(count)]
                return [await keys.create(service.ledger, each, "admin") for each in made if each]

        return asyncio.run(create())

    def inventory(self, *arguments: str | Path, **environment: str) -> str:
        command = [sys.executable, "-m", "inventory", *arguments]
        return subprocess.check_output(command, env=self.environment | environment, text=True)

    @contextmanager
    def serve(self, workers: int = 1, **environment: str) -> Iterator[Server]:
        """The product, with default settings but for a quiet log."""
        port = free_port()
        command = [sys.executable, "-m", "inventory", "serve", f"--port={port}"]
        with self.run([*command, f"--workers={workers}"], port, environment) as server:
            yield server

    @contextmanager
    def run(
        self, command: Sequence[str | Path], port: int, environment: Mapping[str, str]
    ) -> Iterator[Server]:
        process = subprocess.Popen(
            command, env={**self.environment, **environment}, stdout=subprocess.DEVNULL
        )
        url, headers = f"http://127.0.0.1:{port}", {"Authorization": f"Bearer {KEY}"}
        try:
            _await_port(port, process)
            with httpx.Client(base_url=url, headers=headers, timeout=600) as http:
                yield Server(url, process.pid, http)
        finally:
            process.terminate()
            process.wait()

    def settle(self) -> None:
        """Waits, for ten seconds at most, until both servers have finished with earlier work."""
        self.sql("CHECKPOINT")
        for _ in range(40):
            before = sum(map(cpu_seconds, self.pids.values()))
            time.sleep(0.25)
            journals = [self.redis.xlen(key) for key in self.redis.scan_iter("*:journal", 20_000)]
            if not any(journals) and sum(map(cpu_seconds, self.pids.values())) - before < 0.05:
                return

    def longest_script_ms(self) -> float:
        """Since this was last asked."""
        slow: Any = self.redis.slowlog_get(1000)
        self.redis.slowlog_reset()
        return max((float(entry["duration"]) / 1000 for entry in slow), default=0.0)


@contextmanager
def fresh_rig() -> Iterator[Rig]:
    with (
        tempfile.TemporaryDirectory(prefix="inventory-") as folder,
        attach(Path(folder), settings.load().cache_dir) as urls,
    ):
        rig = Rig(Path(folder), urls)
        rig.redis.config_set("slowlog-log-slower-than", 1000)
        rig.redis.config_set("slowlog-max-len", 1000)
        yield rig


def _await_port(port: int, process: subprocess.Popen[bytes]) -> None:
    while process.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise SystemExit(f"{process.args!r} ended as it started.")
