"""What one connection can cost the server is bounded."""

import asyncio
import socket

import pytest
from structlog.testing import capture_logs

from inventory.admin.app import Dashboard
from inventory.api.app import create_app
from inventory.contract import limits
from inventory.ledger.access import keys
from tests.api.wire import head, order, request, reserve, serving
from tests.support.process import until


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(limits, "CALLER_SECONDS", 1)


async def test_idle_and_half_sent_requests_are_dropped(served, shop, impatient):
    async def drip(wire):
        while not wire.writer.is_closing():
            wire.send(b"x")
            await asyncio.sleep(0.1)

    large = "Content-Length: 1000000"
    silent = [b"", b"POST /v1/res", reserve(shop, "o")[:-1]]
    dripping = [b"GET / HTTP/1.1\r\nA: ", head(shop, "POST /v1/reservations", large)]
    wires = [await served.connect() for _ in (*silent, *dripping)]
    for wire, sent in zip(wires, silent + dripping, strict=True):
        wire.send(sent)
    idle, refused = await served.connect(), await served.connect()
    assert (await idle.ask(reserve(shop, "done"))).status == 201
    assert (await refused.ask(head(shop, "POST /nowhere", large))).status == 404
    drips = [asyncio.create_task(drip(wire)) for wire in (*wires[len(silent) :], refused)]
    assert all([await wire.is_dropped() for wire in (*wires, idle, refused)])
    await asyncio.gather(*drips)
    assert await shop.counts("A") == (1000, 1, 999)


async def test_a_steady_body_a_slow_answer_and_a_quiet_stream_are_waited_for(
    served, shop, impatient, monkeypatch
):
    async def slowly(sku, read=shop.store.stock):
        await asyncio.sleep(3.5)
        return await read(sku)

    steady, slow, stream = [await served.connect() for _ in range(3)]
    monkeypatch.setattr(shop.store, "stock", slowly)
    slow.send(head(shop, "GET /v1/stock/A"))
    assert (await stream.ask(head(shop, "GET /v1/events/stream"))).status == 200
    whole = request(shop, "POST /v1/reservations", order("o").ljust(35_000))
    for at in range(0, len(whole), 1000):
        steady.send(whole[at : at + 1000])
        await asyncio.sleep(0.1)
    assert ((await steady.answer()).status, (await slow.answer()).status) == (201, 200)
    await asyncio.wait_for(stream.reader.readuntil(b"reservation.held"), 20)


@pytest.mark.parametrize(
    "sent",
    [
        b"GET /" + b"x" * limits.HEAD_BYTES,
        b"GET / HTTP/1.1\r\nA: " + b"x" * limits.HEAD_BYTES,
        b"GET / HTTP/1.1\r\n" + b"A: b\r\n" * (limits.HEADERS + 2),
        b"GET / HTTP/1.1\r\nHost: test\r\n" + b"A: b\r\n" * limits.HEADERS + b"\r\n",
        b"POST / HTTP/1.1\r\nHost: test\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n",
        b"GET /v1/stock/A HTTP/1.1\r\nHost: a\r\nHost: b\r\n\r\n",
        b"CONNECT test:1 HTTP/1.1\r\nHost: test\r\n\r\n",
        b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
        b"not HTTP",
    ],
    ids=["path", "value", "unfinished", "headers", "lengths", "hosts", "tunnel", "h2", "noise"],
)
async def test_a_head_that_is_too_large_or_malformed_is_refused(served, sent):
    wire = await served.connect()
    assert (await wire.ask(sent)).status == 400
    assert await wire.is_dropped()


async def test_a_request_in_front_of_a_malformed_one_is_still_answered(served, shop):
    wire = await served.connect()
    assert (await wire.ask(reserve(shop, "o") + b"not HTTP")).status == 201
    assert await wire.is_dropped()


async def test_an_offer_of_another_protocol_is_ignored_and_its_body_is_not(served, shop):
    offer = "Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAMAAABk"
    wire = await served.connect()
    wire.send(reserve(shop, "a", *offer) + reserve(shop, "b", *offer))
    assert [(await wire.answer()).json()["order_id"] for _ in "ab"] == ["a", "b"]


async def test_a_pipeline_past_the_limit_is_answered_up_to_it_and_closed(served, shop):
    wire = await served.connect()
    wire.send(b"GET /health/live HTTP/1.1\r\nHost: test\r\n\r\n" * 500)
    answers = [await wire.answer() for _ in range(limits.PIPELINED_REQUESTS + 1)]
    assert {answer.status for answer in answers} == {200}
    assert answers[-1].headers["connection"] == "close"
    assert await wire.is_dropped()


async def test_a_stream_ends_when_its_caller_leaves_even_with_a_request_behind_it(served, shop):
    wire = await served.connect()
    await wire.ask(head(shop, "GET /v1/events/stream") + head(shop, "GET /v1/stock/A"))
    wire.writer.transport.abort()
    await until(lambda: not served.state.tasks, seconds=10)


async def stalled(served, sent):
    """A connection whose caller sends this, and reads nothing."""
    wire = await served.connect()
    wire.writer.transport.pause_reading()
    await until(lambda: served.state.connections)
    [connection] = served.state.connections
    connection.transport.get_extra_info("socket").setsockopt(
        socket.SOL_SOCKET, socket.SO_SNDBUF, 4096
    )
    wire.send(sent)
    return wire, connection


async def test_a_caller_that_never_reads_holds_little_and_does_not_delay_a_stop(served, shop):
    asking = request(shop, "POST /v1/availability", {"skus": ["A"] * 5000})
    wire, connection = await stalled(served, asking)
    for _ in range(40):
        await asyncio.sleep(0.05)
        wire.send(asking)
    await until(lambda: connection.flow.write_paused and connection.flow.read_paused)
    assert connection.transport.get_write_buffer_size() < 400_000, "an answer is 140 kB"
    assert (await (await served.connect()).ask(reserve(shop, "o"))).status == 201
    served.worker.should_exit = True
    await until(lambda: not served.state.connections, seconds=limits.STOP_SECONDS - 1)


async def test_a_stalled_stream_is_dropped_when_its_key_is_revoked(served, shop, service):
    admin, shop.http = shop.http, await shop.client("read")
    key = shop.http.headers["authorization"].split()[1]
    _, connection = await stalled(served, head(shop, "GET /v1/events/stream?after=0"))
    shop.http = admin
    for _ in range(10):
        await shop.restock({f"{number:🧦>250}": 1 for number in range(100)})
    await until(lambda: connection.flow.write_paused)
    await keys.revoke(service.ledger, key)
    await service.keyring.drop_revoked()
    await until(lambda: not served.state.connections, seconds=10)


async def test_requests_in_front_of_a_malformed_body_are_still_answered(served, shop):
    broken = head(shop, "POST /v1/reservations", "Transfer-Encoding: chunked") + b"no size\r\n"
    wire = await served.connect()
    wire.send(reserve(shop, "a") + reserve(shop, "b") + broken)
    assert [(await wire.answer()).json()["order_id"] for _ in "ab"] == ["a", "b"]
    assert await wire.is_dropped()


@pytest.mark.parametrize("times", [1, 5], ids=["alone", "pipelined"])
async def test_a_stranger_who_never_reads_is_dropped(served, impatient, times):
    await stalled(served, b"GET /docs/swagger-ui-bundle.js HTTP/1.1\r\nHost: test\r\n\r\n" * times)
    await until(lambda: not served.state.connections and not served.state.tasks, seconds=15)


@pytest.mark.parametrize("probe", ["live", "ready"])
async def test_a_probe_may_ask_for_the_head_alone(served, shop, probe):
    wire = await served.connect()
    wire.send(head(shop, f"HEAD /health/{probe}") + head(shop, f"GET /health/{probe}"))
    first, second = await wire.answer(has_body=False), await wire.answer()
    assert (first.status, second.json()) == (200, {"status": "ok"})
    assert first.headers["content-length"] == second.headers["content-length"]


def half_sent(shop):
    paths = "/v1/reservations", "/v1/webhooks", "/v1/imports?id=1", "/admin/sign-in"
    return [head(shop, f"POST {path}", "Content-Length: 60000") + b"x" * 30_000 for path in paths]


@pytest.mark.parametrize("stopping", [False, True], ids=["in time", "by a stop"])
async def test_half_sent_bodies_are_dropped_with_their_work(shop, service, monkeypatch, stopping):
    monkeypatch.setattr(limits, "CALLER_SECONDS", 600 if stopping else 1)
    async with serving(create_app(service, [Dashboard()])) as served:
        with capture_logs() as logged:
            for sent in half_sent(shop):
                (await served.connect()).send(sent)
            await until(lambda: served.by_litestar == len(served.state.tasks) >= 3)
            served.worker.should_exit = stopping
            state = served.state
            await until(lambda: not (state.connections or state.tasks), limits.STOP_SECONDS - 1)
    assert [line for line in logged if line["log_level"] == "error"] == []


@pytest.mark.parametrize("path", ["/admin/sign-in", "/admin/sign-out"])
async def test_a_stranger_cannot_make_the_server_hold_a_large_body(shop, service, path):
    async with serving(create_app(service, [Dashboard()])) as served:
        large = head(shop, f"POST {path}", f"Content-Length: {limits.KEYLESS_BODY_BYTES + 1}")
        assert (await (await served.connect()).ask(large)).status == 413


async def test_a_stream_that_ends_leaves_its_neighbour_running(served, shop, service):
    ending, staying, admin = await served.connect(), await served.connect(), shop.http
    await staying.ask(head(shop, "GET /v1/events/stream"))
    shop.http = await shop.client("read")
    await ending.ask(head(shop, "GET /v1/events/stream"))
    await keys.revoke(service.ledger, shop.http.headers["authorization"].split()[1])
    shop.http = admin
    await service.keyring.drop_revoked()
    assert (await asyncio.wait_for(ending.reader.read(), 20)).endswith(b"\r\n0\r\n\r\n")
    await asyncio.sleep(limits.LAST_WORDS_SECONDS + 0.5)
    await shop.reserve("o", {"A": 1})
    await asyncio.wait_for(staying.reader.readuntil(b"reservation.held"), 20)
