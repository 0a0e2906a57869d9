"""Worker processes, each with uvicorn on a socket of its own, and their supervisor.

uvicorn's supervisor gives all workers one socket, so that one may take every connection. It also
kills a worker that pauses for 5 s, and waits without end for one that will not stop.
"""

import multiprocessing
import os
import resource
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import Any

import structlog
import uvicorn

from inventory.api.server.connection import Connection
from inventory.api.server.lane import FastLane
from inventory.contract import limits
from inventory.settings import SetupError

log = structlog.get_logger()

_START_SECONDS = 10
_spawn = multiprocessing.get_context("spawn")


def config(load_app: Callable[[], Any], fast_lane: bool) -> uvicorn.Config:
    return uvicorn.Config(
        load_app,
        factory=True,
        http=FastLane if fast_lane else Connection,
        loop="uvloop",
        ws="none",
        lifespan="on",
        backlog=4096,
        limit_concurrency=limits.CONNECTIONS,
        timeout_graceful_shutdown=limits.STOP_SECONDS,
        log_config=None,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
    )


class Worker(uvicorn.Server):
    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self._supervisor = multiprocessing.parent_process()

    def handle_exit(self, *_: object) -> None:
        """uvicorn's would take a second signal for an order to drop the requests in flight."""
        self.should_exit = True

    async def on_tick(self, counter: int) -> bool:
        """A worker that outlived a killed supervisor would keep the port from the next start."""
        orphaned = self._supervisor and os.getppid() != self._supervisor.pid
        return await super().on_tick(counter) or bool(orphaned)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """uvicorn ends the lifespan only after every answer, and a stream would never end."""
        if service := self.lifespan.state.get("service"):
            service.stopping.set()
        await super().shutdown(sockets)


def supervise(config: uvicorn.Config, address: tuple[str, int], count: int) -> None:
    """Replaces workers that die. Returns after SIGINT or SIGTERM, once all have stopped."""
    workers: dict[BaseProcess, float] = {}
    worker: BaseProcess
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    try:
        while not signals:
            for ended in [worker for worker in workers if not worker.is_alive()]:
                age = time.monotonic() - workers.pop(ended)
                if (ended.exitcode or 0) > 0 and age < _START_SECONDS:  # So would the next one.
                    raise SetupError("A worker failed as it started. The log above has the cause.")
                log.warning("worker_replaced", pid=ended.pid, exit_code=ended.exitcode)
            while len(workers) < count:
                worker = _spawn.Process(target=_work, args=(config, address))
                worker.start()
                workers[worker] = time.monotonic()
            wait([worker.sentinel for worker in workers], timeout=0.1)
    finally:
        deadline = time.monotonic() + limits.STOP_SECONDS
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join(max(0, deadline - time.monotonic()))
            worker.kill()


def _work(config: uvicorn.Config, address: tuple[str, int]) -> None:
    config.configure_logging()
    config.limit_concurrency = min(limits.CONNECTIONS, int(_open_files() * limits.FILES_TO_SERVE))
    listener = socket.socket(socket.AF_INET6 if ":" in address[0] else socket.AF_INET)
    for option in (socket.SO_REUSEADDR, socket.SO_REUSEPORT):
        listener.setsockopt(socket.SOL_SOCKET, option, 1)
    listener.bind(address)  # uvicorn listens once the application has started.
    Worker(config).run([listener])


def _open_files() -> int:
    """Raises the soft limit, which is often 1,024, as far as is useful and allowed."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS has a ceiling below its hard limit.
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, limits.OPEN_FILES)), hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]
