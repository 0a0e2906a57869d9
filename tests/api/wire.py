"""The product's server in this process, and a caller that writes its own bytes."""

import asyncio
import json
import socket
from contextlib import asynccontextmanager
from typing import NamedTuple

from inventory.api.server import workers
from tests.support.process import until


class Answer(NamedTuple):
    status: int
    headers: dict
    body: bytes

    def json(self):
        return json.loads(self.body)


class Wire:
    def __init__(self, reader, writer):
        self.reader, self.writer, self.send = reader, writer, writer.write

    async def answer(self, has_body=True):
        async with asyncio.timeout(30):
            first, *lines = (await self.reader.readuntil(b"\r\n\r\n")).decode().split("\r\n")[:-2]
            headers = dict(line.split(": ", 1) for line in lines)
            body = await self.reader.readexactly(int(headers.get("content-length", 0)) * has_body)
        return Answer(int(first.split()[1]), headers, body)

    async def ask(self, request):
        self.send(request)
        return await self.answer()

    async def is_dropped(self):
        try:
            return await asyncio.wait_for(self.reader.read(), 20) == b""
        except ConnectionError:
            return True


class Served:
    """`by_litestar` counts the requests that the lane has passed on."""

    def __init__(self, app, fast_lane):
        self.app, self.by_litestar, self.wires = app, 0, []
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # As uvloop does.
        self.address = self.listener.getsockname()
        self.worker = workers.Worker(workers.config(lambda: self._counting, fast_lane))
        self.state = self.worker.server_state

    async def _counting(self, scope, receive, send):
        self.by_litestar += scope["type"] == "http"
        await self.app(scope, receive, send)

    async def connect(self):
        self.wires.append(Wire(*await asyncio.open_connection(*self.address)))
        return self.wires[-1]


@asynccontextmanager
async def serving(app, fast_lane=True):
    served = Served(app, fast_lane)
    running = asyncio.create_task(served.worker.serve([served.listener]))
    await until(lambda: served.worker.started)
    try:
        yield served
    finally:
        for wire in served.wires:
            wire.writer.transport.abort()
        served.worker.should_exit = True
        await running
        app.state["service"].stopping.clear()


def head(shop, line, *headers):
    key = shop.http.headers["authorization"]
    lines = [f"{line} HTTP/1.1", "Host: test", f"Authorization: {key}", *headers, "", ""]
    return "\r\n".join(lines).encode()


def request(shop, line, body=b"", *headers):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return head(shop, line, f"Content-Length: {len(body)}", *headers) + body


def order(order_id):
    return json.dumps({"order_id": order_id, "lines": [{"sku": "A", "quantity": 1}]}).encode()


def reserve(shop, order_id, *headers):
    return request(shop, "POST /v1/reservations", order(order_id), *headers)
