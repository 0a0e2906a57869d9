"""Makes one attempt at one webhook message, signed as Standard Webhooks lays down."""

import asyncio
import base64
import hmac
import os
import secrets
import string
import time
from collections.abc import Sequence
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import partial
from urllib.parse import quote, urlsplit

import aiohttp
from aiohttp.abc import AbstractResolver
from yarl import URL

from inventory.contract import limits
from inventory.events import addresses
from inventory.ledger.subscribers.deliveries import Parcel
from inventory.settings import Networks

_SECRET_PREFIX = "whsec_"
# Below the 2 s after which some servers close an idle connection, perhaps as it is being reused.
_KEEP_ALIVE_SECONDS = 1.5


def new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


class Courier:
    def __init__(self, networks: Networks, resolver: AbstractResolver | None = None) -> None:
        self.networks = networks
        self._resolver = resolver or addresses.Resolver()
        self._session: aiohttp.ClientSession | None = None

    async def attempt(self, url: str, signing: Sequence[str], parcel: Parcel) -> float:
        """Notes on the parcel how it went, and gives the seconds that the endpoint asks to wait.

        The answer's body is never read.
        """
        parcel.attempts += 1
        parcel.status = parcel.error = None
        self._session = self._session or self._open()
        try:
            async with (
                asyncio.timeout(limits.ATTEMPT_SECONDS),
                self._session.post(
                    _as_written(url),
                    data=parcel.body,
                    headers=_headers(signing, parcel),
                    allow_redirects=False,
                ) as response,
            ):
                parcel.status = response.status
        except (aiohttp.ClientError, OSError, ValueError) as error:
            parcel.error = _cause(error)
            return 0
        if 300 <= parcel.status < 400:
            parcel.error = f"answered {parcel.status}, and redirects are not followed"
        elif not 200 <= parcel.status < 300:
            parcel.error = f"answered {parcel.status}"
        return _retry_after(response.headers.get("retry-after", "")) if parcel.error else 0

    async def close(self) -> None:
        if self._session:
            await self._session.close()
        await self._resolver.close()

    def _open(self) -> aiohttp.ClientSession:
        connector = aiohttp.TCPConnector(
            limit=0,  # Dead endpoints would use up any shared number of connections.
            keepalive_timeout=_KEEP_ALIVE_SECONDS,
            resolver=self._resolver,
            socket_factory=partial(addresses.guarded_socket, self.networks),
        )
        return aiohttp.ClientSession(
            connector=connector,
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            max_field_size=limits.ANSWER_HEADER_BYTES,
            max_headers=limits.ANSWER_HEADERS,
        )


def _as_written(url: str) -> URL:
    """yarl would tidy the path and the query, which may be signed letter by letter."""
    parts = urlsplit(url)
    origin = f"{parts.scheme}://{parts.netloc}"
    target = url[len(origin) :].partition("#")[0]
    target = quote(target if parts.path else f"/{target}", safe=string.punctuation)
    return URL(origin).with_path(target, encoded=True)


def _headers(signing: Sequence[str], parcel: Parcel) -> dict[str, str]:
    now = str(int(time.time()))
    signed = f"{parcel.message_id}.{now}.".encode() + parcel.body
    return {
        "content-type": "application/json",
        "user-agent": "inventory",
        "webhook-id": parcel.message_id,
        "webhook-timestamp": now,
        "webhook-signature": " ".join(_signature(secret, signed) for secret in signing),
    }


def _signature(secret: str, signed: bytes) -> str:
    key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX))
    return f"v1,{base64.b64encode(hmac.digest(key, signed, 'sha256')).decode()}"


def _retry_after(header: str) -> float:
    """It holds seconds or a date. Anything else asks for nothing."""
    if header.isascii() and header.strip().isdigit():
        return float(header)
    try:
        moment = parsedate_to_datetime(header)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0


def _cause(error: Exception) -> str:
    """In words of our own: aiohttp's may quote the URL, which can hold a token, or the answer."""
    if isinstance(error, TimeoutError):
        return f"no answer within {limits.ATTEMPT_SECONDS:g} s"
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        reason = getattr(error.certificate_error, "verify_message", "unknown")
        return f"the certificate is not trusted: {reason}"
    if isinstance(error, aiohttp.ClientSSLError):
        return "the TLS handshake failed"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "the host name does not resolve"
    if isinstance(error, aiohttp.ClientConnectorError):
        if addresses.REFUSED in str(error.os_error):  # Several addresses' errors come as one.
            return addresses.REFUSED
        return (
            f"cannot connect: {os.strerror(error.errno) if error.errno else 'no address answers'}"
        )
    if isinstance(error, ValueError):
        return "the URL's host is malformed"
    return "the connection ended without a valid HTTP answer"
