"""Whatever a server's URL holds, it is refused clearly or it is tried. No error shows its password.

Nothing here opens a connection or looks up a name.
"""

import asyncio
from contextlib import closing
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inventory.contract.refusals import Unavailable
from inventory.engine.connection import Engine
from inventory.ledger.database.connection import Ledger
from inventory.settings import SetupError

seeded = settings(max_examples=300, derandomize=True, database=None, deadline=None)

# The second could pass for a port.
PIECES = "hunter2", "54329"
SYMBOLS = st.text(":/?#[]@%&=+, \\é\t", max_size=2)
# What the environment can hold: no NUL, and stray bytes as surrogates.
TEXT = st.text(st.characters(min_codepoint=1, codec="utf-8") | st.just("\udcff"), max_size=5)
VALUES = TEXT | st.sampled_from(
    ["", "0", "1", "-1", "1e999", "nan", "true", "require", "verify-full", "system", "/", "%00"]
)
HOSTS = st.sampled_from(["127.0.0.1", "[::1]", "localhost", "%2Fno%2Fsuch", "", "[", "a..b"])
PORTS = st.sampled_from(["", "", ":1", ":", ":0", ":65536", ":-1", ":x", ":²"])
POSTGRES_OPTIONS = """ssl sslmode sslrootcert sslcert sslkey sslcrl sslpassword sslnegotiation
    channel_binding ssl_min_protocol_version host port dbname user passfile service options gsslib
    target_session_attrs pgbouncer connect_timeout colour"""
REDIS_OPTIONS = """db protocol socket_timeout socket_connect_timeout socket_keepalive retry_on_error
    health_check_interval max_connections ssl_cert_reqs ssl_ca_certs ssl_certfile ssl_min_version
    ssl_check_hostname encoding client_name sentinel_password credential_provider host port path
    connection_class parser_class socket_read_size colour"""


class Offline(asyncio.SelectorEventLoop):
    """Fails as the system would, naming the address."""

    async def getaddrinfo(self, host, port, **_):
        raise ConnectionRefusedError(f"{host.encode('idna').decode()}:{port}")

    async def create_connection(self, _factory, host=None, port=None, **_):
        await self.getaddrinfo(host, port)

    async def create_unix_connection(self, _factory, path=None, **_):
        raise FileNotFoundError(path)


@st.composite
def server_urls(draw, schemes, options):
    password = "".join(draw(SYMBOLS) + piece for piece in draw(st.permutations(PIECES)))
    if draw(st.booleans()):
        password = quote(password, safe="")
    hosts = draw(st.lists(st.tuples(HOSTS | TEXT, PORTS).map("".join), min_size=1, max_size=2))
    path = draw(st.sampled_from(["", "/", "/0", "/shop", "/shop/1"]) | TEXT.map("/".__add__))
    pairs = draw(st.lists(st.tuples(st.sampled_from(options.split()), VALUES), max_size=2))
    query = "?" + "&".join(map("=".join, pairs)) if pairs else ""
    # Half of them have a good host, so that what comes after it is reached.
    hosts = draw(st.sampled_from(["127.0.0.1", ",".join(hosts)]))
    return f"{draw(st.sampled_from(schemes))}://shop:{password}@{hosts}{path}{query}"


def check(use, setting):
    with closing(Offline()) as loop, pytest.raises((SetupError, Unavailable)) as refused:
        loop.run_until_complete(use)
    assert refused.type is Unavailable or setting in str(refused.value)
    said = f"{refused.value} {getattr(refused.value, 'error', '')}"
    assert not [piece for piece in PIECES if piece in said]


@seeded
@given(server_urls(["postgres", "postgresql"], POSTGRES_OPTIONS))
def test_any_database_url(url):
    async def use():
        await Ledger(url).call("SELECT 1")

    check(use(), "INVENTORY_DATABASE_URL")


@seeded
@given(
    server_urls(
        ["redis", "rediss", "unix", "redis+sentinel", "rediss+sentinel", "redis+cluster", "x"],
        REDIS_OPTIONS,
    )
)
def test_any_redis_url(url):
    async def use():
        engine = Engine(url)
        try:
            await engine.ping()
        finally:
            await engine.close()

    check(use(), "INVENTORY_REDIS_URL")
