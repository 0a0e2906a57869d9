"""How Redis and Postgres are started and stopped."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Any

from inventory.embedded import locks
from inventory.embedded.layout import Layout
from inventory.settings import SetupError

_POLL_SECONDS = 0.02
# No PG* variable of the user's reaches the servers.
_ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C"}
# Neither Debian nor systemd gives these user ids to anybody.
_SPARE_USER_IDS = range(65520, 65532)


class Server(ABC):
    """Every process of a server inherits its lock, so a free lock means that none is left."""

    name: str
    pid_file: Path

    def __init__(self, layout: Layout, bin_dir: Path) -> None:
        self._layout, self._bin = layout, bin_dir
        self._lock = layout.run / f"{self.name}.lock"
        self._log = layout.run / f"{self.name}.log"
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        self.stop()  # A killed keeper may have left it running.
        lock = locks.hold(self._lock)
        try:
            self.pid_file.unlink(missing_ok=True)
            self._process = self._launch(pass_fds=[lock])
        finally:
            os.close(lock)

    def await_ready(self) -> None:
        while not self._is_ready():
            if self.has_exited():
                raise self._failure()
            time.sleep(_POLL_SECONDS)

    def has_exited(self) -> bool:
        return self._process is not None and self._process.poll() is not None

    def stop(self) -> None:
        with suppress(FileNotFoundError):
            self._stop_by_pid_file()
        if self._process:
            self._process.send_signal(signal.SIGINT)  # In case its folder has been deleted.
            self._process.wait()

    def _stop_by_pid_file(self) -> None:
        told = self.has_exited()
        while not locks.is_free(self._lock):
            if not told:
                with suppress(FileNotFoundError, ProcessLookupError, IndexError):
                    os.kill(int(self.pid_file.read_text().split()[0]), signal.SIGINT)
                    told = True
            time.sleep(_POLL_SECONDS)

    def _run(self, program: str, *arguments: str | Path, **options: Any) -> subprocess.Popen[bytes]:
        with self._log.open("a") as log:
            try:
                return subprocess.Popen(
                    [self._bin / program, *arguments],
                    stdout=log,
                    stderr=log,
                    env=_ENVIRONMENT,
                    **options,
                )
            except PermissionError as error:
                raise SetupError(
                    f"The embedded {self.name} cannot run from {self._bin}. "
                    "Set INVENTORY_CACHE_DIR to a folder that every user can reach."
                ) from error

    def _failure(self) -> SetupError:
        last = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
        return SetupError(f"The embedded {self.name} did not start. {self._log} ends: {last}")

    @abstractmethod
    def _launch(self, **options: Any) -> subprocess.Popen[bytes]: ...

    @abstractmethod
    def _is_ready(self) -> bool: ...


class Redis(Server):
    name = "redis"

    def __init__(self, layout: Layout, bin_dir: Path) -> None:
        super().__init__(layout, bin_dir)
        self.pid_file = layout.run / "redis.pid"

    def _launch(self, **options: Any) -> subprocess.Popen[bytes]:
        return self._run(
            "redis-server",
            *("--port", "0", "--unixsocket", self._layout.redis_socket, "--unixsocketperm", "600"),
            *("--pidfile", self.pid_file, "--save", "", "--loglevel", "warning"),
            cwd=self._layout.run,
            **options,
        )

    def _is_ready(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self._layout.redis_socket)) == 0


class Postgres(Server):
    """Postgres refuses to run as root. Under root it gets a user id that no account has.

    That user may be unable to reach the data folder by its path, as under /root. So Postgres is
    started inside the folder and names it /proc/self/cwd, and no folder needs to be loosened.
    """

    name = "postgres"

    def __init__(self, layout: Layout, bin_dir: Path) -> None:
        super().__init__(layout, bin_dir)
        self.pid_file = layout.postgres / "postmaster.pid"
        self._root = os.geteuid() == 0

    def _launch(self, **options: Any) -> subprocess.Popen[bytes]:
        folder = self._layout.postgres
        if not folder.exists():
            self._initialise(folder)
        if self._root and folder.stat().st_uid == 0:  # As after a restore from a copy.
            _give(folder, _spare_user())
        Path(f"{self._layout.postgres_socket}.lock").unlink(missing_ok=True)
        settings = {
            "listen_addresses": "",
            "unix_socket_directories": f'"{self._path(folder)}"',
            "unix_socket_permissions": "0700",
            "max_connections": "300",
            "shared_buffers": "256MB",
            "log_checkpoints": "off",
        }
        flags = [f"--{name}={value}" for name, value in settings.items()]
        return self._run_in(folder, "postgres", *flags, **options)

    def _is_ready(self) -> bool:
        with suppress(FileNotFoundError):
            return self.pid_file.read_text().split()[-1:] == ["ready"]
        return False

    def _initialise(self, folder: Path) -> None:
        draft = folder.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        if self._root:  # initdb, unlike the server, needs a user with a name.
            _give(draft, pwd.getpwnam("nobody").pw_uid)
        flags = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C"]
        if self._run_in(draft, "initdb", *flags).wait() != 0:
            raise self._failure()
        if self._root:
            _give(draft, _spare_user())
        draft.rename(folder)

    def _path(self, folder: Path) -> str:
        return "/proc/self/cwd" if self._root else str(folder)

    def _run_in(
        self, folder: Path, program: str, *flags: str, **options: Any
    ) -> subprocess.Popen[bytes]:
        if self._root:
            owner = folder.stat()
            options.update(user=owner.st_uid, group=owner.st_gid, extra_groups=[])
        return self._run(program, "-D", self._path(folder), *flags, cwd=folder, **options)


def _spare_user() -> int:
    taken = {account.pw_uid for account in pwd.getpwall()}
    return next(user for user in _SPARE_USER_IDS if user not in taken)


def _give(folder: Path, user: int) -> None:
    for path in (*folder.rglob("*"), folder):
        os.chown(path, user, user, follow_symlinks=False)
