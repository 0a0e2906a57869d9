"""Makes one attempt at one webhook message, signed as Standard Webhooks lays down."""

import asyncio
import base64
import hmac
import os
import secrets
import time
from functools import partial

import aiohttp
from aiohttp.abc import AbstractResolver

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

    async def attempt(self, url: str, secret: str, parcel: Parcel) -> None:
        """Notes on the parcel how it went. The answer's body is never read."""
        parcel.attempts += 1
        parcel.status = parcel.error = None
        self._session = self._session or self._open()
        try:
            async with (
                asyncio.timeout(limits.ATTEMPT_SECONDS),
                self._session.post(
                    url, data=parcel.body, headers=_headers(secret, parcel), allow_redirects=False
                ) as response,
            ):
                parcel.status = response.status
        except (aiohttp.ClientError, OSError, ValueError) as error:
            parcel.error = _cause(error)
            return
        if 300 <= parcel.status < 400:
            parcel.error = f"answered {parcel.status}, and redirects are not followed"
        elif not 200 <= parcel.status < 300:
            parcel.error = f"answered {parcel.status}"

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
        return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())


def _headers(secret: str, parcel: Parcel) -> dict[str, str]:
    now = str(int(time.time()))
    key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX))
    signature = hmac.digest(key, f"{parcel.message_id}.{now}.".encode() + parcel.body, "sha256")
    return {
        "content-type": "application/json",
        "user-agent": "inventory",
        "webhook-id": parcel.message_id,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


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
