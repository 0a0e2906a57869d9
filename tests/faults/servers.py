"""Redis and Postgres processes that a test may kill, freeze and bring back."""

import asyncio
import os
import shutil
import signal
import subprocess
from contextlib import asynccontextmanager, contextmanager, suppress

import asyncpg
import psutil
import redis
import trustme
from redis.backoff import NoBackoff
from redis.retry import Retry

from inventory import settings
from inventory.embedded.layout import Layout
from inventory.embedded.programs import Postgres
from inventory.embedded.servers import programs
from tests.support.process import eventually, free_port, scratch

PASSWORD = "p@ss/w:rd,#1"


def program(name):
    return programs(settings.load().cache_dir) / name


class Certificates:
    def __init__(self, folder):
        authority = trustme.CA()
        self.authority, self.server = folder / "authority.pem", folder / "server.pem"
        authority.cert_pem.write_to_path(self.authority)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(self.server)


class RedisServer:
    """With certificates, it takes only TLS, and only with the password."""

    def __init__(self, folder, *lines, certificates=None, flags=()):
        self.port = free_port()
        self.folder = folder / f"redis-{self.port}"
        self.folder.mkdir()
        self._flags = flags
        listening, options = [f"port {self.port}"], {}
        if certificates:
            listening = self._secured(certificates)
            options = {"ssl": True, "ssl_ca_certs": certificates.authority, "password": PASSWORD}
        (self.folder / "conf").write_text("\n".join(["bind 127.0.0.1", *listening, *lines, ""]))
        # One retry, because a sentinel drops a server's clients when it changes its role.
        self.client = redis.Redis("127.0.0.1", self.port, retry=Retry(NoBackoff(), 1), **options)

    def _secured(self, certificates):
        return [
            "port 0",
            f"tls-port {self.port}",
            f"tls-cert-file {certificates.server}",
            f"tls-key-file {certificates.server}",
            f"tls-ca-cert-file {certificates.authority}",
            "tls-auth-clients no",
            "tls-replication yes",
            "tls-cluster yes",
            f'requirepass "{PASSWORD}"',
        ]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        command = [program("redis-server"), self.folder / "conf", *self._flags]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        eventually(self._answers)

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(redis.ConnectionError):
            return self.client.ping()
        return False

    def kill(self):
        self.client.close()
        self.process.kill()
        self.process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def follow(self, primary):
        self.client.replicaof("127.0.0.1", primary.port)
        eventually(self.is_following)

    def is_following(self):
        return self.client.info("replication").get("master_link_status") == "up"

    def is_primary(self):
        return self.client.info("replication")["role"] == "master"


def data_server(folder, *lines, certificates=None):
    common = (
        'save ""',
        "repl-diskless-sync-delay 0",
        f'masterauth "{PASSWORD}"' * bool(certificates),
    )
    return RedisServer(folder, *common, *lines, certificates=certificates)


class _Disk:
    def __init__(self, folder, url):
        self._ballast, self.url = folder / "ballast", url

    @contextmanager
    def full(self):
        self._ballast.write_bytes(bytes(shutil.disk_usage(self._ballast.parent).free))
        try:
            yield
        finally:
            self._ballast.unlink()


class PostgresServer:
    def __init__(self, folder):
        self.layout = Layout(folder)
        self.layout.run.mkdir()
        self.url = self.layout.urls().database
        self._server = Postgres(self.layout, program("postgres").parent)
        self._backup = folder / "backup"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.thaw()
        self._server.stop()

    def start(self):
        self._server.start()
        self._server.await_ready()

    def crash(self):
        self.freeze()
        self._signal(signal.SIGKILL)
        eventually(self._server.has_exited)

    def freeze(self):
        self._signal(signal.SIGSTOP)

    def thaw(self):
        self._signal(signal.SIGCONT)

    def _signal(self, number):
        if self._server.has_exited():
            return
        parent = psutil.Process(int(self._server.pid_file.read_text().split()[0]))
        parent.suspend()  # So that it starts no child that the list would miss.
        for process in [*parent.children(), parent]:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    async def sql(self, statement, *arguments):
        connection = await asyncpg.connect(self.url)
        try:
            return await connection.fetchval(statement, *arguments)
        finally:
            await connection.close()

    @asynccontextmanager
    async def small_disk(self):
        """A new database on a file system of its own, or None for a user who may not mount one."""
        with scratch() as folder:
            mount = ["mount", "-t", "tmpfs", "-o", "size=64m,mode=700", "tmpfs", folder]
            if (await asyncio.to_thread(subprocess.run, mount, capture_output=True)).returncode:
                yield None
                return
            try:
                owner = self.layout.postgres.stat()
                os.chown(folder, owner.st_uid, owner.st_gid)
                await self.sql(f"CREATE TABLESPACE small LOCATION '{folder}'")
                await self.sql("CREATE DATABASE small TABLESPACE small")
                yield _Disk(folder, self.url.replace("///postgres", "///small"))
                await self.sql("DROP DATABASE small WITH (FORCE)")
                await self.sql("DROP TABLESPACE small")
            finally:
                await asyncio.to_thread(subprocess.run, ["umount", "--lazy", folder], check=True)

    def back_up(self):
        flags = "--checkpoint=fast", "--no-sync", "--no-manifest"
        command = [program("pg_basebackup"), "-d", self.url, "-D", self._backup, *flags]
        subprocess.run(command, check=True)

    def restore(self):
        self.crash()
        self._server.stop()
        shutil.rmtree(self.layout.postgres)
        self._backup.rename(self.layout.postgres)
        self.start()

    async def add_user(self, name):
        """One who must give the password."""
        rules = self.layout.postgres / "pg_hba.conf"
        rules.write_text(f"local all {name} scram-sha-256\n{rules.read_text()}")
        connection = await asyncpg.connect(self.url)
        await connection.execute(f"CREATE USER {name} PASSWORD '{PASSWORD}'")
        await connection.close()
        self.start()
