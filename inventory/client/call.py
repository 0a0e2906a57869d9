"""One call, with no I/O: what to send, what the answer means, and whether to try again."""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Generic, TypeVar

import httpx
import msgspec

from inventory.client import errors
from inventory.contract.problems import ProblemDetails
from inventory.contract.refusals import Unavailable

T = TypeVar("T")

FIRST_WAIT_SECONDS = 0.1
LONGEST_WAIT_SECONDS = 5.0
"""Waits double up to this, so that a restart is noticed soon."""
LONGEST_RETRY_AFTER_SECONDS = 60.0
"""Told to wait longer, a call fails instead of seeming to hang."""

# A proxy gives the first and the last while the service restarts.
_PASSING = frozenset({502, 503, 504})
_NEVER_SENT = httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout

Setback = httpx.Response | httpx.RequestError


@dataclass(slots=True)
class Call(Generic[T]):
    method: str
    path: str
    decode: Callable[[bytes], T]
    query: Mapping[str, Any] | None = None
    body: bytes | None = None
    repeatable: bool = True
    """Whether sending it twice has the effect of sending it once."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """For httpx's `build_request`."""
    streams: str = ""
    """The media type of an answer that is read as it comes."""

    def check_media_type(self, response: httpx.Response) -> None:
        if not response.headers.get("content-type", "").startswith(self.streams):
            raise _unexpected(response, f"not {self.streams}")

    def answer(self, response: httpx.Response) -> T:
        try:
            return self.decode(response.content)
        except msgspec.DecodeError as error:
            raise _unexpected(response, str(error)) from error


class Attempts:
    """Decides, after each setback, between waiting and giving up."""

    def __init__(self, retries: float, repeatable: bool = True) -> None:
        self._left, self._repeatable = retries, repeatable
        self._backoff = FIRST_WAIT_SECONDS

    def wait_after(self, setback: Setback) -> float:
        """Seconds until the next attempt. Raises the setback's error if there is to be none."""
        if isinstance(setback, httpx.Response):
            safe = self._repeatable and setback.status_code in _PASSING
            asked = _retry_after(setback.headers.get("retry-after", "0"))
        else:
            safe, asked = self._repeatable or isinstance(setback, _NEVER_SENT), 0.0
        if not safe or self._left <= 0 or asked > LONGEST_RETRY_AFTER_SECONDS:
            raise failure(setback)
        # At random, so that callers who failed together do not return together.
        wait = asked + self._backoff * random.uniform(0.5, 1)
        self._left -= 1
        self._backoff = min(2 * self._backoff, LONGEST_WAIT_SECONDS)
        return wait


def failure(setback: Setback) -> errors.InventoryError:
    if isinstance(setback, httpx.RequestError):
        cause = str(setback).rstrip(".") or type(setback).__name__
        failed = errors.ConnectionFailed(f"No answer from {_origin(setback.request)}: {cause}.")
        failed.__cause__ = setback
        return failed
    try:
        problem = msgspec.json.decode(setback.content, type=ProblemDetails)
    except msgspec.DecodeError:
        if setback.status_code not in _PASSING:
            return _unexpected(setback, "no problem document")
        return errors.foreseen(Unavailable(f"The answer was HTTP {setback.status_code}"))
    return errors.refused(problem, setback.headers.get("x-request-id"))


def _unexpected(response: httpx.Response, reason: str) -> errors.UnexpectedAnswer:
    return errors.UnexpectedAnswer(
        f"{_origin(response.request)} did not answer as inventory does "
        f"(HTTP {response.status_code}, {reason}). Check the URL."
    )


def _origin(request: httpx.Request) -> str:
    """Without any password that the URL has."""
    return f"{request.url.scheme}://{request.url.netloc.decode()}"


def _retry_after(header: str) -> float:
    if header.isdecimal():
        return float(header)
    try:
        return max(0.0, (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return 0.0
