"""Servers named as hosting providers name them."""

import asyncio
import os
import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager
from functools import partial
from urllib.parse import urlsplit

import pytest
from sqlalchemy import text

from inventory.contract.refusals import Unavailable
from inventory.engine.connection import Engine
from inventory.ledger.database.connection import Ledger
from inventory.settings import SetupError
from tests.faults.proxy import TlsPostgresProxy
from tests.faults.rig import Rig
from tests.faults.servers import Certificates, PostgresServer, data_server
from tests.faults.topologies import SECRET
from tests.support.process import eventually, free_port, scratch, until

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("certificates"))


async def ping(url):
    engine = Engine(url)
    try:
        await engine.ping()
    finally:
        await engine.close()


async def test_redis_over_tls_needs_the_password_and_a_trusted_certificate(certificates, tmp_path):
    with data_server(tmp_path, certificates=certificates) as redis:
        host, trust = f"127.0.0.1:{redis.port}", f"ssl_ca_certs={certificates.authority}"
        await ping(f"rediss://default:{SECRET}@{host}/1?{trust}")
        for url in (f"rediss://:wrong@{host}?{trust}", f"rediss://:{SECRET}@{host}"):
            with pytest.raises(Unavailable):
                await ping(url)


@pytest.mark.parametrize("scheme", ["redis", "redis+sentinel", "redis+cluster"])
async def test_a_redis_that_is_away_is_unavailable(scheme):
    with pytest.raises(Unavailable):
        await ping(f"{scheme}://127.0.0.1:{free_port()}/0")


@pytest.mark.parametrize(
    "url",
    [
        "redis://:hunter2@127.0.0.1?colour=red",
        "redis+ring://:hunter2@127.0.0.1",
        "http+cluster://:hunter2@127.0.0.1",
        "redis+sentinel://:hunter2@127.0.0.1",
        "redis+sentinel://:hunter2@127.0.0.1/shop?colour=red",
        "redis+cluster://:hunter2@127.0.0.1,",
        "redis+cluster://:hunter2@127.0.0.1/3",
        "redis+cluster://:hunter2/@127.0.0.1",
        "redis://127.0.0.1:1/hunter2@127.0.0.1",
        "redis://127.0.0.1:1#hunter2@127.0.0.1",
    ],
)
def test_a_bad_redis_url_is_refused_without_quoting_it(url):
    with pytest.raises(SetupError, match="INVENTORY_REDIS_URL must be") as refused:
        Engine(url)
    assert "hunter2" not in str(refused.value)


@pytest.fixture(scope="module")
async def postgres_socket():
    with scratch() as folder, PostgresServer(folder) as postgres:
        await postgres.add_user("shop")
        yield postgres.layout.postgres_socket


@pytest.fixture(scope="module")
async def hosted(certificates, postgres_socket):
    """The URL of a Postgres that takes only TLS, and wants a password."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificates.server)
    async with TlsPostgresProxy(postgres_socket, context) as proxy:
        yield f"postgres://shop:{SECRET}@127.0.0.1:{proxy.port}/postgres"


async def current_user(url):
    ledger = Ledger(url)
    try:
        [(queried,)] = await ledger.query(text("SELECT current_user"))
        return {queried, *await ledger.call("SELECT current_user")}
    finally:
        await ledger.close()


async def failure(url):
    with pytest.raises(Unavailable) as refused:
        await current_user(url)
    return refused.value.error


@pytest.mark.parametrize(
    "options",
    [
        "",
        "?sslmode=require",
        "?sslmode=require&channel_binding=prefer",
        "?ssl=require",
        "?sslmode=verify-full&sslrootcert={authority}",
        "?sslmode=no-verify",
        "?ssl=true&sslmode=require&connect_timeout=10&keepalives=1&options=-c%20work_mem%3D8MB",
        "?pgbouncer=true&connection_limit=1&schema=public",
    ],
)
async def test_database_urls_as_providers_write_them(hosted, certificates, options):
    assert await current_user(hosted + options.format(authority=certificates.authority)) == {"shop"}


@pytest.mark.parametrize("trusted_by", ["SSL_CERT_FILE", "PGSSLROOTCERT", "sslrootcert", "home"])
@pytest.mark.parametrize(
    "options",
    [
        "sslmode=verify-full",
        "ssl=true",
        "ssl=verify-full",
        "channel_binding=require",
        "sslmode=require&channel_binding=require",
    ],
)
async def test_options_that_ask_for_the_true_server_check_its_certificate_and_name(
    hosted, certificates, options, trusted_by, monkeypatch, tmp_path
):
    monkeypatch.setenv("HOME", str(tmp_path))
    url = f"{hosted}?{options}"
    assert "certificate verify failed" in await failure(url)
    if trusted_by == "sslrootcert":
        url += f"&sslrootcert={certificates.authority}"
    elif trusted_by == "home":
        (tmp_path / ".postgresql").mkdir()
        shutil.copy(certificates.authority, tmp_path / ".postgresql/root.crt")
    else:
        monkeypatch.setenv(trusted_by, str(certificates.authority))
    assert await current_user(url) == {"shop"}
    assert "Hostname mismatch" in await failure(url.replace("127.0.0.1", "localhost"))


async def test_the_systems_authorities_go_with_a_client_certificate(
    postgres_socket, certificates, monkeypatch
):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificates.authority)
    context.load_cert_chain(certificates.server)
    context.verify_mode = ssl.CERT_REQUIRED
    async with TlsPostgresProxy(postgres_socket, context) as proxy:
        url = f"postgres://shop:{SECRET}@127.0.0.1:{proxy.port}/postgres?sslrootcert=system"
        assert "certificate verify failed" in await failure(url)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificates.authority))
        await failure(url)
        assert await current_user(f"{url}&sslcert={certificates.server}") == {"shop"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("sslmode=verify", "sslmode must be one of"),
        ("ssl=yes", "ssl must be one of"),
        ("channel_binding=required", "channel_binding must be one of"),
        ("ssl=true&sslmode=disable", "contradicts"),
        ("channel_binding=require&sslmode=no-verify", "contradicts"),
        ("sslmode=verify-full&sslrootcert=missing.pem", "sslrootcert names no file"),
        (f"ssl=true&sslcert={__file__}", "cannot be loaded"),
    ],
)
def test_tls_options_that_cannot_be_met_are_refused_by_name(options, words):
    with pytest.raises(SetupError, match=words):
        Ledger(f"postgres://127.0.0.1/shop?{options}")


@pytest.mark.parametrize(
    "hosts",
    [
        "127.0.0.1:{0},127.0.0.1:{1},127.0.0.1:{2}/postgres",
        "/postgres?host=127.0.0.1,127.0.0.1,127.0.0.1&port={0},{1},{2}",
    ],
)
async def test_a_silent_host_is_passed_over_and_then_not_asked_again(hosted, hosts):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        ports = silent.getsockname()[1], free_port(), urlsplit(hosted).port
        assert await current_user(f"postgres://shop:{SECRET}@{hosts.format(*ports)}") == {"shop"}
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


async def test_a_server_that_ends_idle_sessions_fails_no_statement(hosted):
    ledger = Ledger(f"{hosted}?options=-c%20idle_session_timeout%3D300")
    backends = set()
    for _ in range(2):
        backends.add((await ledger.call("SELECT pg_backend_pid()"))[0])
        async with ledger.transaction() as connection:
            backends.add(await connection.scalar(text("SELECT pg_backend_pid()")))
        await asyncio.sleep(0.5)
    await ledger.close()
    assert len(backends) == 2


async def test_a_connection_that_was_ended_in_the_pool_is_not_used(hosted):
    ledger = Ledger(hosted)
    for _ in range(2):
        async with ledger.transaction() as connection:
            backend = await connection.scalar(text("SELECT pg_backend_pid()"))
            driver = (await connection.get_raw_connection()).driver_connection
        await ledger.call("SELECT pg_terminate_backend($1)", backend)
        await until(driver.is_closed)
    await ledger.close()


async def test_a_wrong_database_password_is_refused(hosted):
    with pytest.raises(Unavailable):
        await current_user(hosted.replace(SECRET, "wrong"))


@contextmanager
def pgbouncer(mode, options, postgres_port):
    port = free_port()
    with scratch() as folder:
        (folder / "ini").write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={postgres_port} user=postgres\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = any\npool_mode = {mode}\n"
            f"default_pool_size = {5 if mode == 'transaction' else 60}\n"
        )
        as_user = ["--user=nobody"] if os.geteuid() == 0 else []
        process = subprocess.Popen([PGBOUNCER, "--quiet", *as_user, folder / "ini"])
        try:
            eventually(partial(listens, port))
            yield f"postgres://postgres@127.0.0.1:{port}/postgres{options}"
        finally:
            process.kill()
            process.wait()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.skipif(not PGBOUNCER, reason="needs Debian's pgbouncer package")
@pytest.mark.parametrize(("mode", "options"), [("session", ""), ("transaction", "?pgbouncer=true")])
async def test_through_pgbouncer(mode, options):
    async with Rig.open(pooler=partial(pgbouncer, mode, options)) as rig:
        async with rig.checked_trial() as trial:
            async with trial.ending_the_generation():
                rig.redis.client.flushall()
            await trial.progress(sales=20)
        assert not any(operation.in_doubt for operation in trial.history)
        for api in rig.apis:
            log = api.server.err.read_text()
            assert '"level": "error"' not in log
            assert "task_waiting" not in log
