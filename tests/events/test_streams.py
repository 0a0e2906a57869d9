import socket
import time

import psutil

from tests.events.subscribers import Listener, whole_feed
from tests.support.process import ADMIN_KEY, eventually
from tests.support.shop import lines, ok


def restock(http, id, quantities):
    ok(http.post("/v1/restocks", json={"id": id, "lines": lines(quantities)}))


def stalled_reader(server):
    reader = socket.socket()
    reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    reader.connect(("127.0.0.1", server.port))
    headers = f"Host: test\r\nAuthorization: Bearer {ADMIN_KEY}"
    reader.sendall(f"GET /v1/events/stream HTTP/1.1\r\n{headers}\r\n\r\n".encode())
    assert reader.recv(12) == b"HTTP/1.1 200"
    return reader


def memory(server):
    return sum(child.memory_info().rss for child in psutil.Process(server.process.pid).children())


def test_streams_start_now_resume_filter_and_end_with_their_key(deployment):
    server, other = deployment.serve(), deployment.serve()
    [key] = deployment.run("keys", "create", "--role=read").stdout.split()
    sku = "A\u2028data: x"
    restock(other.http, "before", {sku: 10})
    before = len(whole_feed(server.http))
    live = Listener(server.url, key=key)
    alerts = Listener(server.url, query="types=stock.low")
    ok(other.http.post("/v1/reservations", json={"order_id": "o", "lines": lines({sku: 1})}))
    feed = whole_feed(server.http)
    resumed = Listener(server.url, query="after=0", last_id=feed[-2]["id"])
    eventually(lambda: live.events == feed[before:] and resumed.events and alerts.events)
    assert resumed.events == feed[-1:]
    assert [(event["type"], event["sku"]) for event in alerts.events] == [("stock.low", sku)]
    assert deployment.run("keys", "revoke", key).returncode == 0
    assert live.ended.wait(20)
    assert not alerts.ended.is_set()
    assert server.stop() == 0
    assert alerts.ended.wait(20)
    assert server.err.read_text() == ""


def test_stalled_readers_hold_no_backlog_and_do_not_block_shutdown(deployment):
    def flood(name, rounds):
        for number in range(rounds):
            restock(server.http, f"{name}{number}", skus)
        newest = ok(server.http.get("/v1/events?after=now"))["next"]
        eventually(lambda: keeping_up.last_id == newest)

    server = deployment.serve()
    skus = {f"{number:🧦>250}": 1 for number in range(500)}  # Half a megabyte of events.
    keeping_up = Listener(server.url)
    readers = [stalled_reader(server) for _ in range(20)]
    flood("fills the sockets", 20)
    before = memory(server)
    flood("would be 200 MB if it were queued", 20)
    assert memory(server) - before < 60_000_000
    started = time.monotonic()
    assert server.stop() == 0
    assert time.monotonic() - started < 9, "a worker that has not stopped in 10 s is killed"
    assert server.err.read_text() == ""
    for reader in readers:
        reader.close()
