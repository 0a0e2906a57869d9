"""Sends calls until they are answered. These loops are all that blocking and async do apart."""

import asyncio
import re
import ssl
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, closing, contextmanager
from dataclasses import replace
from typing import Any, Self, TypeVar

import httpx

from inventory.client.call import Attempts, Call, Setback
from inventory.client.errors import ConnectionFailed
from inventory.client.preparing import TIMEOUT_SECONDS, prepare
from inventory.contract.answers import Page
from inventory.contract.declaring import AnyOperation, Awaits, Blocks

T = TypeVar("T")

RETRIES = 5
"""Enough for a worker to restart, and few enough that a shopper hears of an outage."""


class _Connection:
    def __init__(self, url: str, key: str, timeout_seconds: float, retries: int) -> None:
        # httpx would quote a bad key in its error.
        if not re.fullmatch(r"[!-~]+", key):
            raise ValueError("The key must be printable ASCII, with no spaces.")
        if not _is_address(url):
            raise ValueError("The URL must be like http://127.0.0.1:8000 or https://HOST/PATH.")
        self._url, self._retries = url.rstrip("/"), retries
        self._options: dict[str, Any] = {
            "headers": {"authorization": f"Bearer {key}", "content-type": "application/json"},
            "timeout": timeout_seconds,
        }
        if url.startswith("http:"):  # Loading certificates takes longer than most commands' calls.
            self._options["verify"] = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    def _method(self: Any, operation: AnyOperation) -> Callable[..., Any]:
        send = self._download if operation.gives == Iterator[bytes] else self._send
        return lambda *args, **kwargs: send(prepare(operation, *args, **kwargs))

    def _request(self, http: httpx.Client | httpx.AsyncClient, call: Call[Any]) -> httpx.Request:
        options = {"content": call.body, "params": call.query, **call.options}
        return http.build_request(call.method, self._url + call.path, **options)


class Blocking(_Connection, Blocks):
    def __init__(
        self,
        url: str,
        key: str,
        *,
        timeout_seconds: float = TIMEOUT_SECONDS,
        retries: int = RETRIES,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        super().__init__(url, key, timeout_seconds, retries)
        self._http = httpx.Client(transport=transport, **self._options)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, call: Call[T]) -> T:
        return call.answer(self._open(call, Attempts(self._retries, call.repeatable)))

    def _open(self, call: Call[Any], attempts: Attempts, stream: bool = False) -> httpx.Response:
        setback: Setback
        while True:
            try:
                setback = self._http.send(self._request(self._http, call), stream=stream)
                if setback.is_success:
                    return setback
                setback.read()
            except httpx.RequestError as error:
                setback = error
            time.sleep(attempts.wait_after(setback))

    def _each(self, call: Call[Page[T]]) -> Iterator[T]:
        while True:
            page = self._send(call)
            yield from page.items
            if page.next is None:
                return
            call = _after(call, page.next)

    def _download(self, call: Call[Any]) -> Iterator[bytes]:
        response = self._open(call, Attempts(self._retries), stream=True)
        with closing(response), _as_whole(call, response):
            yield from response.iter_bytes()


class Awaiting(_Connection, Awaits):
    def __init__(
        self,
        url: str,
        key: str,
        *,
        timeout_seconds: float = TIMEOUT_SECONDS,
        retries: int = RETRIES,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        super().__init__(url, key, timeout_seconds, retries)
        self._http = httpx.AsyncClient(transport=transport, **self._options)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _send(self, call: Call[T]) -> T:
        return call.answer(await self._open(call, Attempts(self._retries, call.repeatable)))

    async def _open(
        self, call: Call[Any], attempts: Attempts, stream: bool = False
    ) -> httpx.Response:
        setback: Setback
        while True:
            try:
                setback = await self._http.send(self._request(self._http, call), stream=stream)
                if setback.is_success:
                    return setback
                await setback.aread()
            except httpx.RequestError as error:
                setback = error
            await asyncio.sleep(attempts.wait_after(setback))

    async def _each(self, call: Call[Page[T]]) -> AsyncIterator[T]:
        while True:
            page = await self._send(call)
            for item in page.items:
                yield item
            if page.next is None:
                return
            call = _after(call, page.next)

    async def _download(self, call: Call[Any]) -> AsyncIterator[bytes]:
        response = await self._open(call, Attempts(self._retries), stream=True)
        async with aclosing(response):
            with _as_whole(call, response):
                async for chunk in response.aiter_bytes():
                    yield chunk


@contextmanager
def _as_whole(call: Call[Any], response: httpx.Response) -> Iterator[None]:
    """A download cannot resume, and a part must not pass for the whole."""
    call.check_media_type(response)
    try:
        yield
    except httpx.RequestError as error:
        raise ConnectionFailed("The download was cut off.") from error


def _after(call: Call[T], cursor: str) -> Call[T]:
    return replace(call, query={**(call.query or {}), "after": cursor})


def _is_address(url: str) -> bool:
    try:
        parts = httpx.URL(url)
    except (httpx.InvalidURL, UnicodeError):
        return False
    reachable = parts.scheme in ("http", "https") and parts.host and (parts.port or 0) < 2**16
    return bool(reachable) and not any(mark in url for mark in "?#")
