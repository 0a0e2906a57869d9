"""How an operation is declared, and how its declaration becomes a method of the client."""

import re
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, get_type_hints, overload

from msgspec import Struct

from inventory.contract.requests import Request

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")


class Blocks:
    """A client whose methods return their answers."""


class Awaits:
    """A client whose methods are awaited."""


class Operation(Generic[P, T]):
    """Decorates a stub, which gives the name, the path's ids, the answer and the summary.

    On a client it is a method, which takes the ids and then the request's fields.

    line        a method and a path, such as `GET /v1/stock/{sku}`
    roles       who may call it. None means that no key is needed
    takes       the request: the query of a GET or an upload, and otherwise a JSON body
    refuses     the codes of its own refusals, with spaces between
    example     of a JSON body
    repeatable  whether sending that request twice has the effect of sending it once
    uploads     the media types of a body that is a file. The stub then takes `bytes`
    media_type  of an answer that is not JSON
    """

    def __init__(
        self: "Operation[P, None]",
        line: str,
        roles: frozenset[str] | None,
        takes: Callable[P, Struct],
        refuses: str = "",
        example: dict[str, Any] | None = None,
        repeatable: Callable[[Any], bool] = lambda _: True,
        uploads: tuple[str, ...] = (),
        media_type: str = "",
    ) -> None:
        self.method, self.path = line.split()
        self.ids: list[str] = re.findall(r"{(\w+)}", self.path)
        self.takes: Any = takes
        self.roles, self.refuses, self.example = roles, refuses.split(), example
        self.repeatable, self.uploads, self.media_type = repeatable, uploads, media_type
        self.has_json_body = takes is not Request and self.method != "GET" and not uploads

    @overload
    def __call__(self, stub: Callable[[Any], R]) -> "Operation[P, R]": ...
    @overload
    def __call__(self, stub: Callable[[Any, str], R]) -> "Operation[Concatenate[str, P], R]": ...
    @overload
    def __call__(
        self, stub: Callable[[Any, bytes], R]
    ) -> "Operation[Concatenate[bytes, P], R]": ...
    @overload
    def __call__(
        self, stub: Callable[[Any, str, str], R]
    ) -> "Operation[Concatenate[str, str, P], R]": ...
    def __call__(self, stub: Callable[..., object]) -> Any:
        self.name, self.tag = stub.__name__, stub.__qualname__.partition(".")[0].lower()
        self.__doc__ = stub.__doc__
        self.gives: Any = get_type_hints(stub)["return"]
        return self

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: Blocks, owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(
        self: "Operation[P, Iterator[bytes]]", client: Awaits, owner: type
    ) -> Callable[P, AsyncIterator[bytes]]: ...
    @overload
    def __get__(self, client: Awaits, owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        return self if client is None else client._method(self)


AnyOperation = Operation[..., Any]
