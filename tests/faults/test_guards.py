"""Guards that only a real process can show."""

import asyncio
import http.client
import json
import signal
import sys
from contextlib import closing, suppress

import asyncpg
import psutil
import pytest

from inventory.contract import limits
from tests.support.process import ADMIN_KEY, eventually, until
from tests.support.shop import lines, ok

_HEADERS = {"Authorization": f"Bearer {ADMIN_KEY}"}


def test_a_revoked_key_stops_in_every_process(deployment):
    servers = [deployment.serve(), deployment.serve()]
    key = deployment.run("keys", "create", "--role=read").stdout.strip()

    def statuses():
        headers = {"Authorization": f"Bearer {key}"}
        return {server.http.get("/v1/movements", headers=headers).status_code for server in servers}

    assert statuses() == {200}
    assert deployment.run("keys", "revoke", key).returncode == 0
    eventually(lambda: statuses() == {401}, seconds=5)


def send(server, path, body):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    with suppress(ConnectionError):  # The answer may come before the body has all been sent.
        connection.request("POST", path, body, _HEADERS)
    return connection


def status(connection):
    with closing(connection):
        return connection.getresponse().status


async def test_sigterm_answers_the_requests_in_flight(deployment):
    server = deployment.serve()
    ok(server.http.post("/v1/restocks", json={"id": "r", "lines": lines({"A": 20})}))
    database = await asyncpg.connect(deployment.urls.database)
    async with database.transaction():
        await database.execute("SELECT FROM inventory.stores FOR UPDATE")
        orders = [json.dumps({"order_id": f"o{n}", "lines": lines({"A": 1})}) for n in range(20)]
        in_flight = [send(server, "/v1/reservations", order) for order in orders]
        await until(lambda: database.fetchval("SELECT count(*) FROM pg_locks WHERE NOT granted"))
        server.http.get("/health/live")
        server.process.send_signal(signal.SIGTERM)
        await asyncio.sleep(1)
        assert server.process.poll() is None
    assert [status(connection) for connection in in_flight] == [201] * 20
    assert server.process.wait(30) == 0
    assert await database.fetchval("SELECT count(*) FROM inventory.reservations") == 20
    await database.close()


def filled(start, item, end):
    """A body just under the size limit."""
    return start + b",".join([item] * ((limits.BODY_BYTES - 100) // (len(item) + 1))) + end


def oversized():
    line, most = b'{"sku":"A","quantity":1}', limits.BODY_BYTES - 100
    largest = lines({f"sku-{n}": 1 for n in range(limits.LINES)})
    order = json.dumps({"order_id": "o", "lines": largest}).encode()
    yield "/v1/reservations", filled(b'{"order_id":"o","lines":[', line, b"]}")
    yield "/v1/reservations", b'{"order_id":"%b","lines":[%b]}' % (b"x" * most, line)
    yield "/v1/reservations", b'{"order_id":"o","ttl_seconds":%b}' % (b"9" * most)
    yield "/v1/reservations", b'{"%b":1}' % (b"x" * most)
    yield "/v1/restocks", filled(b'{"id":"r","lines":[', line, b"]}")
    yield "/v1/availability", filled(b'{"skus":[', b'"AB"', b"]}")
    yield "/v1/batch/reservations", filled(b'{"reservations":[', b"0", b"]}")
    yield "/v1/batch/reservations", filled(b'{"reservations":[', order, b"]}")
    yield "/v1/batch/reservations", b'{"reservations":%b' % (b"[" * most)
    yield f"/v1/reservations/{'x' * 60_000}/confirm", b"{}"


@pytest.mark.skipif(sys.platform != "linux", reason="caps another process with Linux's prlimit")
def test_input_past_the_limits_is_refused_under_a_cap_on_memory_and_time(deployment):
    server = deployment.serve()
    worker = server.worker()
    memory, seconds = worker.memory_info().data + (512 << 20), int(sum(worker.cpu_times())) + 10
    worker.rlimit(psutil.RLIMIT_DATA, (memory, memory))
    worker.rlimit(psutil.RLIMIT_CPU, (seconds, seconds))
    for path, body in oversized():
        assert status(send(server, path, body)) == 400, (path[:40], body[:40])
    gibibyte = (bytes(1 << 20) for _ in range(1024))
    assert status(send(server, "/v1/reservations", gibibyte)) == 413
    ok(server.http.post("/v1/restocks", json={"id": "r", "lines": lines({"A": 1})}), 201)
    assert server.worker() == worker
