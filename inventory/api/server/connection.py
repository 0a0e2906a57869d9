"""A connection, with the bounds on its caller that uvicorn does not have."""

from collections import deque
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from inventory.contract import limits


class Connection(HttpToolsProtocol):
    limit_concurrency: int

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.app_state = {"hang_up": transport.abort}  # Each request's `state` starts as this.
        self._ahead: deque[RequestResponseCycle] = deque(maxlen=limits.PIPELINED_REQUESTS + 1)
        self._head_bytes = self._unsent = 0
        self._waited, self._stopping = 0.0, False
        self._timer = self.loop.call_later(1, self._count_a_second)
        if len(self.connections) > self.limit_concurrency * limits.CONNECTIONS_TO_REFUSE:
            transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        for cycle in self._ahead:  # uvicorn tells only the last of a pipeline.
            cycle.disconnected = True
            cycle.message_event.set()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        if not self.parser:
            return
        self._head_bytes += len(data)
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            self._parse_again_without_upgrade(data[upgrade.args[0] :])
        except httptools.HttpParserError:
            self._read_no_more("The request is not valid HTTP, or has too many headers.")
        else:
            if self._head_bytes > limits.HEAD_BYTES or len(self.headers or ()) > limits.HEADERS:
                self._read_no_more("The request's headers are too large.")

    def on_headers_complete(self) -> None:
        if (
            len(self.headers) > limits.HEADERS
            or len(self.pipeline) >= limits.PIPELINED_REQUESTS
            or self.parser.get_method() == b"CONNECT"
        ):
            raise httptools.HttpParserError
        self._head_bytes, self._waited = 0, 0.0
        if not self.parser.should_upgrade():
            self.start_request()
            self.headers = []  # Trailers must not join the request's own.

    def start_request(self) -> None:
        if self.cycle and not self.cycle.response_complete:
            self._ahead.append(self.cycle)
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        if not self.cycle.response_complete:  # The rest of a refused body earns no time.
            self._waited = max(0, self._waited - len(body) / limits.BODY_BYTES_A_SECOND)
            super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def shutdown(self) -> None:
        self._stopping, self._waited = True, 0
        super().shutdown()

    def timeout_keep_alive_handler(self) -> None:
        """`_count_a_second` closes an idle connection."""

    def _count_a_second(self) -> None:
        """Drops a caller that keeps us waiting. One that reads a stream may pause, until a stop."""
        cycle, unsent = self.cycle, self.transport.get_write_buffer_size()
        idle = not cycle or cycle.response_complete or self.transport.is_closing()
        sending = not idle and cycle.more_body and not self.flow.read_paused
        waiting = idle or sending or (unsent and (self._stopping or self.pipeline))
        self._waited = self._waited + 1 if waiting and unsent == self._unsent else 0
        self._unsent, self._timer = unsent, self.loop.call_later(1, self._count_a_second)
        if self._waited > (limits.LAST_WORDS_SECONDS if self._stopping else limits.CALLER_SECONDS):
            self.transport.abort()

    def _parse_again_without_upgrade(self, rest: bytes | memoryview) -> None:
        """httptools skips the body of a request that offers another protocol, as Java's do."""
        version = self.parser.get_http_version().encode()
        lines = [b"%b %b HTTP/%b" % (self.parser.get_method(), self.url, version)]
        lines += [b"%b: %b" % header for header in self.headers if header[0] != b"upgrade"]
        self.parser = httptools.HttpRequestParser(self)
        self.data_received(b"\r\n".join([*lines, b"", rest]))

    def _read_no_more(self, why: str) -> None:
        """Requests that have arrived whole are still answered."""
        self.parser = None  # type: ignore[assignment]
        if self.pipeline and self.cycle.more_body:  # It will never be whole, and has not begun.
            self.pipeline.popleft()
            self.cycle = self._ahead.pop()
        if self.cycle and not self.cycle.response_complete and not self.cycle.more_body:
            self.cycle.keep_alive = False
        elif self.cycle and self.cycle.more_body and self.cycle.response_started:
            self.transport.close()  # A 400 would be taken for the answer to another request.
        else:
            self.send_400_response(why)
