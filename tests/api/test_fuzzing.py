"""Damaged, split and pipelined requests, to a server with the lane and to one without.

No request here can change the store, so each has one right answer whenever it is sent.
"""

import asyncio
import json
import socket
from contextlib import suppress
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.api.wire import serving
from tests.support.process import until
from tests.support.shop import lines, ok

KEY = b"\x01"  # One byte stands for the key, so that damage does not depend on its letters.
ORDER = json.dumps({"order_id": "paid", "lines": lines({"SOLD-OUT": 1})}).encode()
ASKED = [
    (b"GET /v1/stock/A", b""),
    (b"GET /v1/stock/SOLD%2DOUT", b""),
    (b"GET /v1/reservations/paid", b""),
    (b"GET /v1/locations?limit=1", b""),
    (b"POST /v1/reservations", ORDER),
    (b"POST /v1/reservations", ORDER.replace(b"paid", b"late")),
    (b"POST /v1/reservations/paid/confirm", b"{}"),
    (b"POST /v1/availability", b'{"skus": ["A", "B"]}'),
]
EXTRAS = [
    *[b""] * 6,
    b"Expect: 100-continue\r\n",
    b"Connection: Upgrade\r\nUpgrade: h2c\r\n",
    b"Content-Type: multipart/form-data\r\n",
    b"Via: a\r\nVia: b\r\n",
]
PIECES = [
    *(bytes([byte]) for byte in b'\0\t\n\r "#%+,./019:;?@[\\{\x7f\xff'),
    *(b"", b"\r\n", b"%2F", b"%ff", b"/..", b"//", b"http://test"),
    *(b"\r\nConnection: close", b"\r\nHost: b", b"\r\nTransfer-Encoding: chunked"),
]
# Longer than any length that one piece of damage can declare. No request can follow it.
END = b"\0" * 5000

damage = st.tuples(st.integers(0, 999), st.integers(0, 2), st.sampled_from(PIECES))
requests = st.tuples(
    st.sampled_from(ASKED),
    st.sampled_from(EXTRAS),
    st.sampled_from([False, False, False, True]),
    st.none() | damage,
)


def written(number, asked, extra=b"", chunked=False, damage=None):
    line, body = asked
    framing = b"Content-Length: %d" % len(body)
    if chunked:
        framing = b"Transfer-Encoding: chunked"
        body = (b"%x\r\n%b\r\n" % (len(body), body) if body else b"") + b"0\r\n\r\n"
    start = b"%b HTTP/1.1\r\nHost: test\r\nAuthorization: %b\r\n" % (line, KEY)
    whole = b"%bX-Request-ID: <%d>\r\n%b%b\r\n\r\n%b" % (start, number, extra, framing, body)
    if damage:
        at, lost, piece = damage
        at = at * len(whole) // 1000
        whole = whole[:at] + piece + whole[at + lost :]
    return whole.replace(b"<%d>" % number, b"fuzz-%d" % number)


async def exchange(served, parts):
    """The application's answers, once the server has closed the connection."""
    loop, received = asyncio.get_running_loop(), b""
    with socket.create_connection(served.address) as caller:
        caller.setblocking(False)
        caller.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        async with asyncio.timeout(20):
            with suppress(ConnectionError):
                for part in parts:
                    await loop.sock_sendall(caller, part)
                    await asyncio.sleep(0.001)
            with suppress(ConnectionError):
                while more := await loop.sock_recv(caller, 2**16):
                    received += more
    return list(answers_in(received))


def answers_in(received):
    while received:
        head, _, received = received.partition(b"\r\n\r\n")
        first, *rest = head.decode().split("\r\n")
        status, headers = int(first.split()[1]), dict(line.split(": ", 1) for line in rest)
        length = int(headers.get("content-length", 0))
        body, received = received[:length], received[length:]
        assert (len(body), status < 500) == (length, True), body
        if name := headers.get("x-request-id"):
            number = int(name.removeprefix("fuzz-")) if name.startswith("fuzz-") else None
            yield number, status, headers["content-type"], body
        else:
            assert status == 100 or (status, received) == (400, b"")


async def test_each_answer_is_its_own_requests_and_the_same_both_ways(served, shop, app):
    await shop.restock({"SOLD-OUT": 1})
    ok(await shop.http.post("/v1/reservations", content=ORDER), 201)
    ok(await shop.act("paid", "confirm"))
    key = shop.http.headers["authorization"].encode()

    async def ask(server, script, cuts=()):
        sent = b"".join(script).replace(KEY, key)
        edges = [0, *sorted(cut * len(sent) // 1000 for cut in cuts), len(sent)]
        return await exchange(server, [*(sent[a:b] for a, b in pairwise(edges)), END])

    async def check(drawn, cuts):
        script = [written(number, *each) for number, each in enumerate(drawn)]
        ours, theirs = await ask(served, script, cuts), await ask(plain, script)
        numbers = [number for number, *_ in ours if number is not None]
        assert numbers == sorted(set(numbers))
        damaged = [number for number, each in enumerate(drawn) if each[-1]]
        whole = min(damaged, default=len(drawn))
        assert numbers[:whole] == list(range(whole))
        for number, *answer in ours:
            if number is not None and number not in damaged:
                assert answer == alone[drawn[number][0]]
        # A request whose chunks are broken is answered only if that is done before they are read.
        if any(b"chunked" in script[number] for number in damaged):
            shorter, longer = sorted((ours, theirs), key=len)
            assert shorter in (longer, longer[:-1])
        else:
            assert ours == theirs

    @settings(max_examples=250, derandomize=True, database=None, deadline=None)
    @given(st.lists(requests, min_size=1, max_size=5), st.lists(st.integers(0, 999), max_size=4))
    def fuzz(drawn, cuts):
        asyncio.run_coroutine_threadsafe(check(drawn, cuts), loop).result()

    loop = asyncio.get_running_loop()
    async with serving(app, fast_lane=False) as plain:
        alone = {each: list((await ask(plain, [written(0, each)]))[0][1:]) for each in ASKED}
        assert [answer[0] for answer in alone.values()] == [200] * 5 + [409, 200, 200]
        await asyncio.to_thread(fuzz)
        assert served.by_litestar < plain.by_litestar - 50, "the lane took its share"
        await until(lambda: not (served.state.connections or served.state.tasks), seconds=10)
