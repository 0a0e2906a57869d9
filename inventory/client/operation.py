"""Makes a route into a method that blocks on `Client` and is awaited on `AsyncClient`.

The method's parameters are the path's ids, then the fields of the route's request type. Type
checkers read them from that type, so the client cannot drift from what the service decodes.
"""

from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload
from urllib.parse import quote

import httpx
import msgspec

from inventory.client import errors
from inventory.client.call import Call
from inventory.client.connection import TIMEOUT_SECONDS, Awaiting, Blocking
from inventory.contract.answers import Page
from inventory.contract.imports import CSV, XLSX
from inventory.contract.refusals import invalid

P = ParamSpec("P")
T = TypeVar("T")
S = TypeVar("S")
C = TypeVar("C")

FILE_SECONDS = 900
"""The largest import is answered, and the largest workbook begun, only after minutes."""
_FILE_TIMEOUT = httpx.Timeout(FILE_SECONDS, connect=TIMEOUT_SECONDS)


class Operation(Generic[P, T]):
    def __init__(
        self,
        line: str,
        takes: Callable[P, msgspec.Struct],
        gives: Callable[[bytes], T],
        repeatable: Callable[[Any], bool] = lambda _: True,
    ) -> None:
        """`line` is a method and a path, such as `GET /v1/stock/{sku}`."""
        self.line = line
        self._method, self._path = line.split()
        self._ids = [part[1:-1] for part in self._path.split("/") if part.startswith("{")]
        self._takes, self._gives, self._repeatable = takes, gives, repeatable

    def prepare(self, *args: Any, **kwargs: Any) -> Call[T]:
        if len(args) < len(self._ids):
            raise TypeError(f"Give {' and '.join(self._ids)} first, by position.")
        ids = {name: _segment(name, text) for name, text in zip(self._ids, args, strict=False)}
        return self.call(self._takes(*args[len(ids) :], **kwargs), **ids)

    def call(self, request: msgspec.Struct, **ids: str) -> Call[T]:
        call = Call(self._method, self._path.format_map(ids), self._gives)
        call.repeatable = self._repeatable(request)
        if self._method == "GET":
            call.query = query(request)
        elif request.__struct_fields__:
            call.body = msgspec.json.encode(request)
        return call

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, client: Awaiting, owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, client: Blocking | Awaiting | None, owner: type) -> Any:
        if client is None:
            return self
        return lambda *args, **kwargs: client._send(self.prepare(*args, **kwargs))


class Each(Generic[P, T]):
    """Iterates over a list's items, and asks for each page as it is reached."""

    def __init__(self, listing: Operation[P, Page[T]]) -> None:
        self._listing = listing

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[P, Iterator[T]]: ...
    @overload
    def __get__(self, client: Awaiting, owner: type) -> Callable[P, AsyncIterator[T]]: ...
    def __get__(self, client: Blocking | Awaiting | None, owner: type) -> Any:
        if client is None:
            return self
        return lambda *args, **kwargs: client._each(self._listing.prepare(*args, **kwargs))


class Upload(Operation[P, T]):
    """Takes a file's bytes first. The request's fields go in the query."""

    def prepare(self, file: bytes, /, *args: Any, **kwargs: Any) -> Call[T]:
        if not isinstance(file, bytes):  # An open file would be empty on a retry.
            raise TypeError("Give the file's bytes, as from Path.read_bytes().")
        options = {"timeout": _FILE_TIMEOUT, "headers": {"content-type": _media_type(file)}}
        fields = query(self._takes(*args, **kwargs))
        return Call(self._method, self._path, self._gives, fields, file, options=options)


class Download:
    """Gives a file in chunks, as they come."""

    def __init__(self, line: str, media_type: str) -> None:
        self.line = line
        method, path = line.split()
        options = {"timeout": _FILE_TIMEOUT}
        self._call = Call(method, path, bytes, options=options, streams=media_type)

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[[], Iterator[bytes]]: ...
    @overload
    def __get__(self, client: Awaiting, owner: type) -> Callable[[], AsyncIterator[bytes]]: ...
    def __get__(self, client: Blocking | Awaiting | None, owner: type) -> Any:
        return self if client is None else lambda: client._download(self._call)


def with_file(upload: Upload[P, T]) -> Operation[Concatenate[bytes, P], T]:
    """Tells type checkers of the file."""
    return upload  # type: ignore[return-value]


def with_id(operation: Operation[P, T]) -> Operation[Concatenate[str, P], T]:
    """Tells type checkers of an id in the path."""
    return operation  # type: ignore[return-value]


def taking(
    kind: Callable[P, S],
) -> Callable[[Callable[[C, S], T]], Callable[Concatenate[C, P], T]]:
    """Makes a method that takes a request into one that takes the request's fields."""

    def decorate(method: Callable[[C, S], T]) -> Callable[Concatenate[C, P], T]:
        def spread(client: C, /, *args: P.args, **kwargs: P.kwargs) -> T:
            return method(client, kind(*args, **kwargs))

        spread.__doc__ = method.__doc__
        return spread

    return decorate


def json(kind: type[T]) -> Callable[[bytes], T]:
    return msgspec.json.Decoder(kind).decode


def query(request: msgspec.Struct) -> dict[str, Any] | None:
    fields = msgspec.to_builtins(request)
    return {name: value for name, value in fields.items() if value is not None} or None


def _media_type(file: bytes) -> str:
    return XLSX if file.startswith(b"PK\x03\x04") else CSV


def _segment(name: str, text: str) -> str:
    """An empty id, `.` or `..` would make the path another route's."""
    if text == "":
        raise errors.foreseen(invalid(name, "must not be empty"))
    return quote(text, safe="").replace(".", "%2E")
