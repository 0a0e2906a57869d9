"""From an operation and a method's arguments to a call."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
import msgspec

from inventory.client import errors
from inventory.client.call import Call
from inventory.contract.answers import BatchResults, Reservation
from inventory.contract.declaring import AnyOperation, Operation
from inventory.contract.imports import CSV, XLSX
from inventory.contract.problems import ProblemDetails
from inventory.contract.refusals import invalid

T = TypeVar("T")

TIMEOUT_SECONDS = 20.0
"""The service answers within 5 s, or 15 s later when it tests a webhook."""
FILE_SECONDS = 900
"""The largest import is answered, and the largest workbook begun, only after minutes."""
_FILE_TIMEOUT = httpx.Timeout(FILE_SECONDS, connect=TIMEOUT_SECONDS)


def prepare(operation: AnyOperation, /, *args: Any, **kwargs: Any) -> Call[Any]:
    """Takes the path's ids, then any file, then the request's fields."""
    names = [*operation.ids, "the file"] if operation.uploads else operation.ids
    if len(args) < len(names):
        raise TypeError(f"Give {' and '.join(names)} first, by position.")
    ids = {name: _segment(name, text) for name, text in zip(operation.ids, args, strict=False)}
    made = call(operation, operation.takes(*args[len(names) :], **kwargs), **ids)
    if operation.uploads:
        made.body = args[len(ids)]
        if not isinstance(made.body, bytes):  # An open file would be empty on a retry.
            raise TypeError("Give the file's bytes, as from Path.read_bytes().")
        media_type = XLSX if made.body.startswith(b"PK\x03\x04") else CSV
        made.options = {"timeout": _FILE_TIMEOUT, "headers": {"content-type": media_type}}
    elif operation.media_type in (CSV, XLSX):
        made.options, made.streams = {"timeout": _FILE_TIMEOUT}, operation.media_type
    return made


def call(operation: Operation[..., T], request: msgspec.Struct, /, **ids: str) -> Call[T]:
    made = Call(operation.method, operation.path.format_map(ids), _decoder(operation))
    made.repeatable = operation.repeatable(request)
    if operation.has_json_body:
        made.body = msgspec.json.encode(request)
    else:
        made.query = query(request)
    return made


def query(request: msgspec.Struct) -> dict[str, Any] | None:
    fields = msgspec.to_builtins(request)
    return {name: value for name, value in fields.items() if value is not None} or None


@cache
def _decoder(operation: AnyOperation) -> Callable[[bytes], Any]:
    if operation.gives is BatchResults:
        return _each_order
    return bytes.decode if operation.media_type else msgspec.json.Decoder(operation.gives).decode


def _each_order(content: bytes) -> list[Reservation | errors.Refused]:
    return [
        msgspec.convert(result.body, Reservation)
        if result.status < 400
        else errors.refused(msgspec.convert(result.body, ProblemDetails))
        for result in msgspec.json.decode(content, type=BatchResults).results
    ]


def _segment(name: str, text: str) -> str:
    """An empty id, `.` or `..` would make the path another route's."""
    if text == "":
        raise errors.foreseen(invalid(name, "must not be empty"))
    return quote(text, safe="").replace(".", "%2E")
