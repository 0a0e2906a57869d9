"""An HTTP session that retries as a careful caller would."""

import asyncio
import time
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import quote

import aiohttp
import msgspec
from yarl import URL

_PATIENCE_SECONDS = 30.0
_PAUSE_SECONDS = 0.1


class ReplayError(Exception):
    """The replay cannot go on."""


class Answer(NamedTuple):
    status: int
    body: Any

    @property
    def code(self) -> str:
        """`ok`, or the refusal's code."""
        return "ok" if self.status < 300 else str(self.body.get("code"))


def segment(text: str) -> str:
    return quote(text, safe="")


def as_lines(quantities: Iterable[tuple[str, int]]) -> list[dict[str, object]]:
    return [{"sku": sku, "quantity": quantity} for sku, quantity in quantities]


class Session:
    """aiohttp, because a slower client would measure itself and not the service."""

    def __init__(self, url: str, key: str) -> None:
        self._url = url.rstrip("/")
        self._http = aiohttp.ClientSession(
            headers={"Authorization": f"Bearer {key}", "Content-Type": "application/json"},
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(total=10),
        )
        self.requests = 0
        self.retries = 0

    async def close(self) -> None:
        await self._http.close()

    async def send(self, method: str, path: str, body: object = None) -> Answer:
        """Sends the same request again after a 503 or a lost connection."""
        url = URL(self._url + path, encoded=True)
        data = None if body is None else msgspec.json.encode(body)
        give_up = time.monotonic() + _PATIENCE_SECONDS
        while True:
            self.requests += 1
            try:
                async with self._http.request(method, url, data=data) as response:
                    content = await response.read()
                if response.status != 503:
                    return Answer(response.status, msgspec.json.decode(content))
                failure = content.decode(errors="replace")
            except (aiohttp.ClientError, TimeoutError) as error:
                failure = str(error) or "no answer"
            if time.monotonic() > give_up:
                raise ReplayError(f"{method} {path} kept failing: {failure}")
            self.retries += 1
            await asyncio.sleep(_PAUSE_SECONDS)


async def is_serving(url: str) -> bool:
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=5)) as http,
            http.get(f"{url.rstrip('/')}/health/live") as response,
        ):
            return response.status == 200
    except (aiohttp.ClientError, TimeoutError):
        return False
