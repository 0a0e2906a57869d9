"""The fast lane: answers requests about orders and stock without ASGI or Litestar.

It takes a request only if there is nothing unusual about it, and leaves every other to Litestar.
Both ways share the key check, the handler and the report. docs/performance.md has what it saves.
"""

import asyncio
import re
from typing import Any

from msgspec.json import encode
from uvicorn.protocols.http.flow_control import HIGH_WATER_LIMIT
from uvicorn.protocols.http.httptools_impl import STATUS_LINE

from inventory.api import access
from inventory.api.endpoint import Endpoint, Reply
from inventory.api.handlers import ENDPOINTS
from inventory.api.reporting import Report
from inventory.api.server.connection import Connection
from inventory.service.keyring import Caller
from inventory.service.process import Service

_HOST = re.compile(rb"[\w.:\[\]-]+")
_ID = r"(?P<\1>[\\w.~%!$&'()*+,;=:@-]+)"
_FAST = {f"{each.operation.method} {each.operation.path}": each for each in ENDPOINTS if each.fast}
_WITH_IDS = [
    (re.compile(re.sub(r"{(\w+)}", _ID, line), re.ASCII).fullmatch, endpoint)
    for line, endpoint in _FAST.items()
    if endpoint.operation.ids
]
_PLAIN = {line: endpoint for line, endpoint in _FAST.items() if not endpoint.operation.ids}
_HEAD = b"%bdate: %b\r\ncontent-type: %b\r\ncontent-length: %d\r\nx-request-id: %b\r\n"


class _Request:
    """Stands in for uvicorn's cycle, with the fields by which it queues, closes and stops."""

    response_started = response_complete = disconnected = False
    keep_alive = more_body = True
    message_event = asyncio.Event()  # uvicorn sets it, and nobody here waits.

    def __init__(self, endpoint: Endpoint, caller: Caller, ids: Any, report: Report) -> None:
        self.endpoint, self.caller, self.ids, self.report = endpoint, caller, ids, report
        self.body = bytearray()


class FastLane(Connection):
    cycle: Any

    def connection_made(self, transport: Any) -> None:
        self._service: Service = self.app_state["service"]
        super().connection_made(transport)

    def start_request(self) -> None:
        if request := self._usual_request():
            self.cycle = request
        else:
            super().start_request()

    def on_message_complete(self) -> None:
        if type(self.cycle) is _Request and self.cycle.more_body:
            self.cycle.more_body = False
            self.tasks.add(self.loop.create_task(self._answer(self.cycle)))
        else:
            super().on_message_complete()

    def _usual_request(self) -> _Request | None:
        method = self.parser.get_method().decode()
        endpoint, ids = _find(f"{method} {self.url.decode('latin-1')}")
        if not endpoint:
            return None
        headers, roles = dict(self.headers), endpoint.operation.roles or frozenset()
        caller = access.known(self._service.keyring, roles, headers.get(b"authorization", b""))
        if (
            not caller
            or len(headers) < len(self.headers)
            or b"transfer-encoding" in headers
            or b"expect" in headers
            or not _HOST.fullmatch(headers.get(b"host", b""))
            or int(headers.get(b"content-length", 0)) > HIGH_WATER_LIMIT
            or self.parser.get_http_version() != "1.1"
            or not self.parser.should_keep_alive()
            or (self.cycle and not self.cycle.response_complete)
            or self.flow.write_paused
            or max(len(self.tasks), len(self.connections)) >= self.limit_concurrency
        ):
            return None
        report = Report(method, self.url, headers.get(b"x-request-id"))
        return _Request(endpoint, caller, ids, report)

    async def _answer(self, request: _Request) -> None:
        endpoint, report = request.endpoint, request.report
        try:
            reply = await endpoint.call(self._service, request.caller, request.ids, request.body)
            if type(reply) is not Reply:
                reply = Reply(200, reply)
            body = encode(reply.content)
        except Exception as error:
            reply = report.failed(error)
            body = encode(reply.content)
        finally:
            self.tasks.discard(asyncio.current_task(self.loop))
        report.answered(endpoint.operation.name, reply.status)
        request.response_complete = True
        if self.transport.is_closing():
            return
        [(_, date)], kind = self.server_state.default_headers, reply.media_type.encode()
        head = _HEAD % (STATUS_LINE[reply.status], date, kind, len(body), report.request_id)
        for name, value in (reply.headers or {}).items():
            head += f"{name}: {value}\r\n".encode()
        if request.keep_alive:
            self.transport.write(b"%b\r\n%b" % (head, body))
            if self.pipeline:
                self.on_response_complete()
        else:
            self.transport.write(b"%bconnection: close\r\n\r\n%b" % (head, body))
            self.transport.close()


def _find(line: str) -> tuple[Endpoint | None, dict[str, str]]:
    if endpoint := _PLAIN.get(line):
        return endpoint, {}
    for match, endpoint in _WITH_IDS:
        if found := match(line):
            return endpoint, found.groupdict()
    return None, {}
