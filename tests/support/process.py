"""Runs the `inventory` command as users do."""

import asyncio
import inspect
import os
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import asyncpg
import httpx
import psutil

from inventory.settings import ServerUrls

ADMIN_KEY = "key-for-tests"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def scratch(mode=0o711):
    """Not pytest's folder, whose path can be too long for a socket.

    Others may pass through by default, since Postgres 14 must reach its data by path.
    """
    with tempfile.TemporaryDirectory(prefix="inventory-") as folder:
        Path(folder).chmod(mode)
        yield Path(folder)


def eventually(condition, seconds=60):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, "the condition never held"
        time.sleep(0.05)
    return result


async def until(condition, seconds=60):
    """Like `eventually`, but other tasks go on, and the condition may be a coroutine function."""
    give_up = time.monotonic() + seconds
    while True:
        result = condition()
        if result := await result if inspect.isawaitable(result) else result:
            return result
        assert time.monotonic() < give_up, "the condition never held"
        await asyncio.sleep(0.02)


async def new_database(urls, options=""):
    name = f"test_{uuid.uuid4().hex}"
    connection = await asyncpg.connect(urls.database)
    await connection.execute(f"CREATE DATABASE {name} {options}")
    await connection.close()
    return ServerUrls(urls.redis, urls.database.replace("///postgres", f"///{name}"))


class Server:
    def __init__(self, process, port, out, err):
        self.process, self.port, self.out, self.err = process, port, out, err
        self.url = f"http://127.0.0.1:{port}"
        self.http = httpx.Client(
            base_url=self.url, headers={"Authorization": f"Bearer {ADMIN_KEY}"}, timeout=20
        )

    def has_started(self):
        assert self.process.poll() is None, self.err.read_text()
        return "is serving" in self.out.read_text()

    def worker(self):
        """The process that listens, for a server with one worker."""
        self.http.get("/health/live")
        children = psutil.Process(self.process.pid).children(recursive=True)
        [worker] = [c for c in children if any(n.status == "LISTEN" for n in c.net_connections())]
        return worker

    def stop(self):
        self.http.close()
        self.process.terminate()
        return self.process.wait(30)


class Deployment:
    module = "inventory"

    def __init__(self, folder, **settings):
        self.folder = folder
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("INVENTORY_") or name == "INVENTORY_CACHE_DIR"
        }
        self.configure(**settings)
        self.servers = []

    @classmethod
    @contextmanager
    def on(cls, urls, folder):
        deployment = cls(
            folder, redis_url=urls.redis, database_url=urls.database, admin_key=ADMIN_KEY
        )
        deployment.urls = urls
        try:
            yield deployment
        finally:
            deployment.stop()

    def configure(self, **settings):
        for name, value in settings.items():
            self.environment[f"INVENTORY_{name.upper()}"] = str(value)

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", self.module, *map(str, arguments)]
        return subprocess.Popen(command, env=self.environment, text=True, **options)

    def run(self, *arguments):
        process = self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        out, err = process.communicate(timeout=300)
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def serve(self, workers=1, port=None):
        server = self.launch(workers, port)
        eventually(server.has_started)
        return server

    def launch(self, workers=1, port=None, options=()):
        port = port or free_port()
        out, err = (self.folder / f"{len(self.servers)}.{kind}" for kind in ("out", "err"))
        with out.open("w") as stdout, err.open("w") as stderr:
            arguments = "serve", "--port", port, "--workers", workers, *options
            process = self.start(*arguments, stdout=stdout, stderr=stderr, start_new_session=True)
        server = Server(process, port, out, err)
        self.servers.append(server)
        return server

    def stop(self):
        for server in self.servers:
            server.stop()
