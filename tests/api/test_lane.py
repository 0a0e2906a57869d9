"""The fast lane answers as Litestar does, and leaves to it whatever is unusual."""

import asyncio
import re
from urllib.parse import quote

import pytest
from prometheus_client import REGISTRY
from structlog.testing import capture_logs

from inventory.api.handlers import ENDPOINTS
from inventory.contract import limits
from inventory.ledger.access import keys
from inventory.telemetry import metrics
from tests.api.wire import head, order, request, reserve
from tests.support.process import until
from tests.support.shop import Shop, lines, ok

FAST = [endpoint.operation for endpoint in ENDPOINTS if endpoint.fast]
REPEATED = "Via: 1.1 a", "Via: 1.1 b"
ID = "a/b%2F.é"


async def prepared(service, app, name):
    """A store in which the operation's example succeeds."""
    shop = await Shop.open(service, app)
    await shop.location("north", 1)
    await shop.restock({"TEE-M": 12, ID: 1})
    north = [{"sku": "TEE-M", "quantity": 5, "location": "north"}]
    ok(await shop.post("/v1/restocks", id="north", lines=north))
    if name != "count":
        await shop.reserve(ID, {"TEE-M": 2}, confirm=name in ("fulfil", "take_back"))
    if "lock" in name or name == "fulfil":
        ok(await shop.act(ID, "lock", token="packing-bench-7f3a9c"))
    if name == "take_back":
        ok(await shop.act(ID, "fulfilments", id="parcel"))
    return shop


def comparable(answer):
    body = re.sub(rb"\d{4}-\d\d-\d\dT[\d:.]+Z", b"TIME", answer.body)
    return answer.status, answer.headers | {"date": "DATE" * ("date" in answer.headers)}, body


@pytest.mark.parametrize("operation", FAST, ids=lambda operation: operation.name)
async def test_both_ways_give_the_same_answers(served, service, app, operation):
    good = operation.example if operation.has_json_body else b""
    cases = [(quote(ID, safe=""), body) for body in (good, good, b"", b"{", {"colour": 1})]
    cases += [(raw, good) for raw in ("unknown", "%ff", "%00", ".", "%2E%2E", "a+b", "x" * 256)]
    wire, ways = await served.connect(), []
    for extra in (), REPEATED:
        shop, answers = await prepared(service, app, operation.name), []
        for raw, body in cases:
            line = f"{operation.method} {re.sub('{.*}', raw, operation.path)}"
            answers.append(await wire.ask(request(shop, line, body, "X-Request-ID: r", *extra)))
        assert served.by_litestar == (len(cases) if extra else 0)
        ways.append([comparable(answer) for answer in answers])
    assert ways[0] == ways[1]
    assert ways[0][0][0] in (200, 201)


@pytest.mark.parametrize("extra", [(), REPEATED], ids=["lane", "Litestar"])
async def test_the_rate_limits_headers_come_both_ways(served, shop, extra):
    ok(await shop.http.patch("/v1/store", json={"rate_limit": 1}))
    wire, answers = await served.connect(), []
    for name in "ab":
        body = {"order_id": name, "customer_id": "c", "lines": lines({"A": 1})}
        answers.append(await wire.ask(request(shop, "POST /v1/reservations", body, *extra)))
    seen = [
        (a.status, a.headers["x-ratelimit-remaining"], "retry-after" in a.headers) for a in answers
    ]
    assert seen == [(201, "0", False), (429, "0", True)]


@pytest.mark.parametrize("extra", [(), REPEATED], ids=["lane", "Litestar"])
async def test_a_failure_is_logged_and_counted_both_ways(served, shop, monkeypatch, extra):
    def count():
        metrics.exposition([])
        labels = {"route": "get_stock", "code": "internal_error"}
        return REGISTRY.get_sample_value("inventory_request_seconds_count", labels) or 0

    monkeypatch.setattr(shop.store, "stock", lambda _: 1 / 0)
    before, wire = count(), await served.connect()
    with capture_logs() as logged:
        answer = await wire.ask(head(shop, "GET /v1/stock/A", "X-Request-ID: a b", *extra))
    assert (answer.status, answer.json()["code"], count()) == (500, "internal_error", before + 1)
    [line] = logged
    assert (line["event"], line["path"]) == ("request_failed", "/v1/stock/A")
    assert line["request_id"] == answer.headers["x-request-id"] != "a b"
    assert served.by_litestar == bool(extra)


async def test_a_key_that_is_revoked_or_of_another_role_is_refused(served, shop, service):
    wire, admin = await served.connect(), shop.http
    shop.http = await shop.client("read")
    for _ in range(2):
        assert (await wire.ask(head(shop, "GET /v1/stock/A"))).status == 200
    assert served.by_litestar == 1
    assert (await wire.ask(reserve(shop, "o"))).status == 403
    await keys.revoke(service.ledger, shop.http.headers["authorization"].split()[1])
    await service.keyring.drop_revoked()
    assert (await wire.ask(head(shop, "GET /v1/stock/A"))).status == 401
    shop.http = admin


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        (b"/reservations ", b"/reservations?x=1 ", 400),
        (b"/reservations ", b"/reservations/ ", 201),
        (b"Host: test", b"Host: te st", 400),
        (b"Host: test", b"Host: test\r\nAuthorization: Bearer wrong", 201),
        (b"Host: test", b"Host: test\r\nConnection: close", 201),
        (b"Bearer", b"bearer", 201),
        (b"HTTP/1.1", b"HTTP/1.0", 201),
        (b"POST", b"PATCH", 405),
    ],
)
async def test_what_is_unusual_goes_to_litestar(served, shop, old, new, status):
    answer = await (await served.connect()).ask(reserve(shop, "o").replace(old, new))
    assert (answer.status, served.by_litestar) == (status, 1)
    assert ("POST" in answer.headers.get("allow", "")) == (status == 405)


async def test_an_id_is_decoded_once_however_its_path_is_spelt(served, shop):
    await shop.restock({"%41": 1})
    wire = await served.connect()
    for start in ("/v1", "//v1", "/v1/"):
        assert (await wire.ask(head(shop, f"GET {start}/stock/%2541"))).json()["sku"] == "%41"
    assert (await wire.ask(head(shop, "GET /%761/stock/%2541"))).status == 404


async def test_a_request_may_come_a_byte_at_a_time(served, shop):
    wire = await served.connect()
    for byte in reserve(shop, "o"):
        wire.send(bytes([byte]))
        await asyncio.sleep(0.001)
    assert ((await wire.answer()).status, served.by_litestar) == (201, 0)


async def test_pipelined_requests_are_done_and_answered_in_order(served, shop):
    wire = await served.connect()
    for start in (0, 5):
        both = (reserve(shop, f"o{start + n}") + head(shop, "GET /v1/stock/A") for n in range(5))
        wire.send(b"".join(both))
        for n in range(start, start + 5):
            assert (await wire.answer()).json()["order_id"] == f"o{n}"
            assert (await wire.answer()).json()["reserved"] == n + 1
    assert served.by_litestar == 18


async def test_a_chunked_body_is_read_whole_and_its_trailers_are_not_headers(served, shop):
    chunks = b"".join(b"%x\r\n%b\r\n" % (len(part), part) for part in order("o").partition(b","))
    start = head(shop, "POST /v1/reservations", "Transfer-Encoding: chunked")
    answer = await (await served.connect()).ask(start + chunks + b"0\r\nX-Request-ID: t\r\n\r\n")
    assert (answer.status, answer.headers["x-request-id"] == "t") == (201, False)


async def test_only_a_caller_with_a_key_is_told_to_continue(served, shop):
    start = reserve(shop, "o", "Expect: 100-continue").removesuffix(order("o"))
    wire = await served.connect()
    assert (await wire.ask(start)).status == 100
    assert (await wire.ask(order("o"))).status == 201
    assert (await wire.ask(start.replace(b"Bearer ", b"Bearer x"))).status == 401


@pytest.mark.parametrize(
    ("size", "status", "by_litestar"),
    [(2**16, 201, 0), (2**16 + 1, 201, 1), (limits.BODY_BYTES + 1, 413, 1)],
)
async def test_a_body_of_any_size_leaves_the_connection_usable(
    served, shop, size, status, by_litestar
):
    wire = await served.connect()
    answer = await wire.ask(request(shop, "POST /v1/reservations", order("o").ljust(size)))
    assert (answer.status, served.by_litestar) == (status, by_litestar)
    assert (await wire.ask(reserve(shop, "next"))).status == 201


@pytest.mark.parametrize("extra", [(), REPEATED], ids=["lane", "Litestar"])
async def test_a_caller_that_leaves_has_its_whole_requests_done_and_no_other(served, shop, extra):
    cut = request(shop, "POST /v1/reservations", order("cut") + b" ", *extra)[:-1]
    for sent in cut, reserve(shop, "whole", *extra):
        wire = await served.connect()
        wire.send(sent)
        await asyncio.sleep(0.002)
        wire.writer.close()
    await until(lambda: not served.state.connections and not served.state.tasks)
    assert (await shop.http.get("/v1/reservations/cut")).status_code == 404
    assert await shop.counts("A") == (1000, 1, 999)


async def test_a_stop_answers_the_request_in_the_lane_and_closes(served, shop):
    wire, whole = await served.connect(), reserve(shop, "o")
    wire.send(whole[:-1])
    await until(lambda: any(each.cycle for each in served.state.connections))
    served.worker.should_exit = True
    await until(shop.service.stopping.is_set)
    answer = await wire.ask(whole[-1:])
    assert (answer.status, answer.headers["connection"], served.by_litestar) == (201, "close", 0)
    assert await wire.is_dropped()
