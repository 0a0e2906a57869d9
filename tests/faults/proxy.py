"""The network between one API process and one server."""

import asyncio
from contextlib import suppress
from pathlib import Path


class Proxy:
    def __init__(self, target):
        """`target` is a port on this machine, or the path of a socket."""
        self._target = target
        self._links = set()
        self._marker = self._lost = None

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.point_at(None)

    def point_at(self, target, *, cut=True):
        """Without `cut`, open connections stay with the old target."""
        self._target = target
        for link in self._links if cut else ():
            link.cut()

    def go_silent(self):
        """Open connections carry nothing more, and never close. New ones work."""
        for link in self._links:
            link.silent = True

    async def lose_reply_to(self, marker):
        """The next request that holds these bytes is served, and its reply cuts the connection."""
        self._marker, self._lost = marker, asyncio.Event()
        await asyncio.wait_for(self._lost.wait(), 60)

    async def _serve(self, reader, writer):
        link = _Link(writer)
        self._links.add(link)
        try:
            with suppress(OSError):
                replies, requests = await self._connect(reader, writer)
                link.writers.append(requests)
                await asyncio.gather(
                    link.carry(reader, requests, self._on_request),
                    link.carry(replies, writer, self._on_reply),
                )
        finally:
            link.cut()
            self._links.discard(link)

    async def _connect(self, _reader, _writer):
        if isinstance(self._target, Path):
            return await asyncio.open_unix_connection(self._target)
        return await asyncio.open_connection("127.0.0.1", self._target)

    def _on_request(self, link, data):
        if self._marker and self._marker in data:
            self._marker, link.doomed = None, True

    def _on_reply(self, link, _):
        if link.doomed:
            link.cut()
            self._lost.set()


class TlsPostgresProxy(Proxy):
    """Takes only TLS, as a hosted Postgres does."""

    _TLS_REQUEST = bytes.fromhex("0000000804d2162f")

    def __init__(self, target, context):
        super().__init__(target)
        self._context = context

    async def _connect(self, reader, writer):
        if await reader.read(len(self._TLS_REQUEST)) != self._TLS_REQUEST:
            raise ConnectionError("not TLS")
        writer.write(b"S")
        await writer.start_tls(self._context)
        return await super()._connect(reader, writer)


class _Link:
    def __init__(self, writer):
        self.writers = [writer]
        self.doomed = self.silent = False

    def cut(self):
        for writer in self.writers:
            writer.transport.abort()

    async def carry(self, reader, writer, watch):
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                watch(self, data)
                if not self.silent and not writer.is_closing():
                    writer.write(data)
                    await writer.drain()
        self.cut()
