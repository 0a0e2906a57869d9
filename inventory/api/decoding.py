"""Reads bodies, queries and path parameters, and names the field when one is wrong."""

import re
from collections.abc import Mapping
from typing import TypeVar
from urllib.parse import parse_qsl, unquote_to_bytes

import msgspec

from inventory.contract import limits
from inventory.contract.fields import PATTERN_RULES, Id
from inventory.contract.refusals import Refusal, invalid

T = TypeVar("T")

REQUIRED = "required"
# msgspec says where and why only in its message. Nothing else reads that text.
_LOCATED = re.compile(r"(?P<reason>.*?)(?: - at `\$\.?(?P<path>[^`]*)`)?", re.DOTALL)
_ABOUT_A_FIELD = re.compile(r"Object (contains unknown|missing required) field `(.*)`", re.DOTALL)


def decode_json(decoder: msgspec.json.Decoder[T], body: bytes | bytearray | msgspec.Raw) -> T:
    try:
        return decoder.decode(body or b"{}")
    except msgspec.ValidationError as error:
        raise _explained(error, "body") from None
    except (ValueError, RecursionError) as error:
        raise invalid("body", f"not valid JSON ({error})") from None


def decode_query(kind: type[T], query: bytes) -> T:
    try:
        pairs = parse_qsl(query.decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise invalid("query", "not valid UTF-8") from None
    values: dict[str, str] = {}
    for name, value in pairs:
        if name in values:
            raise invalid(name[: limits.ID_LENGTH], "given twice")
        values[name] = value
    return _convert(values, kind, "query")


def decode_headers(kind: type[T], headers: Mapping[str, str]) -> T:
    """`kind` names its fields as the headers are named, in lower case, and ignores others."""
    return _convert({str(name): text for name, text in headers.items() if text}, kind, "headers")


def decode_id(name: str, raw: str) -> str:
    """`raw` is a segment of the path as it was sent, so that `%2F` is data and not a slash."""
    try:
        text = unquote_to_bytes(raw.encode("latin-1")).decode()
    except UnicodeDecodeError:
        raise invalid(name, "not valid UTF-8") from None
    return _convert(text, Id, name)


def _convert(value: object, kind: type[T], whole: str) -> T:
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise _explained(error, whole) from None


def _explained(error: msgspec.ValidationError, whole: str) -> Refusal:
    located = _LOCATED.fullmatch(str(error))
    assert located
    reason, path = located["reason"], located["path"]
    if about := _ABOUT_A_FIELD.fullmatch(reason):
        name = about[2][: limits.ID_LENGTH]
        reason = REQUIRED if about[1] == "missing required" else "not a known field"
        return invalid(f"{path}.{name}" if path else name, reason)
    for pattern, rule in PATTERN_RULES.items():
        reason = reason.replace(f"`str` matching regex {pattern!r}", rule)
    return invalid(path or whole, reason[0].lower() + reason[1 : limits.ID_LENGTH])
