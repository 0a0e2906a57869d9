"""A webhook endpoint and a stream's client, on loopback and in threads."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import httpx

from tests.support.process import ADMIN_KEY


class Received(NamedTuple):
    path: str
    headers: dict
    body: bytes


class Receiver(ThreadingHTTPServer):
    """Answers with each of `statuses` in turn, then with 204. `/hang` never answers."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.headers = {}
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.statuses, self.received, self.closing = [], [], threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def events(self, path="/"):
        return [json.loads(each.body) for each in self.received if each.path == path]

    def handle_error(self, *_):
        """Senders are killed on purpose."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        length = int(self.headers["content-length"])
        if len(body := self.rfile.read(length)) < length:
            return
        self.server.received.append(Received(self.path, dict(self.headers), body))
        if self.path == "/hang":
            self.server.closing.wait(60)
            return
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.send_header("location", f"{self.server.url}/redirected")
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


class Listener:
    """Reads a stream as a browser does. With several URLs, it reconnects to each in turn."""

    def __init__(self, *urls, query="", key=ADMIN_KEY, last_id=None):
        self.events, self.last_id, self.connections = [], last_id, 0
        self.opened, self.ended = threading.Event(), threading.Event()
        self._key, self._query = key, query
        threading.Thread(target=self._run, args=(urls,), daemon=True).start()
        assert self.opened.wait(30)

    def _run(self, urls):
        if len(urls) == 1:
            self._read(urls[0])
            self.ended.set()
        give_up = time.monotonic() + 180
        while not self.ended.wait(0.1) and time.monotonic() < give_up:
            with suppress(httpx.HTTPError):
                self._read(urls[self.connections % len(urls)])

    def _read(self, url):
        self.connections += 1
        headers = {"Authorization": f"Bearer {self._key}", "Last-Event-ID": self.last_id or ""}
        url = f"{url}/v1/events/stream?{self._query}"
        with httpx.stream("GET", url, headers=headers, timeout=60) as response:
            assert response.raise_for_status().headers["content-type"] == "text/event-stream"
            frame = {}
            for line in response.iter_lines():
                if line:
                    name, value = line.split(": ", 1)
                    frame[name] = value
                    continue
                if "data" in frame:
                    event = json.loads(frame["data"])
                    assert (event["id"], event["type"]) == (frame["id"], frame["event"])
                    self.events.append(event)
                self.last_id, frame = frame["id"], {}
                self.opened.set()


def whole_feed(http, **query):
    events = []
    while True:
        page = http.get("/v1/events", params={"limit": 1000, **query}).raise_for_status().json()
        events += page["items"]
        query["after"] = page["next"]
        if not page["more"]:
            return events
