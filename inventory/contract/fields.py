"""The kinds of value that requests and answers are made of."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Annotated, Literal

from msgspec import Meta

from inventory.contract import limits

_CONTROL = r"\x00-\x1f\x7f-\x9f"
# The last lookahead is for Python, where `$` also matches before a final newline.
ID_PATTERN = rf"^(?!\s)[^{_CONTROL}]*[^\s{_CONTROL}]$(?!\n)"
TEXT_PATTERN = r"^[^\x00]*$"
CURSOR_PATTERN = r"^[0-9]{1,16}$(?!\n)"
PATTERN_RULES = {
    CURSOR_PATTERN: "the `next` of an earlier page",
    ID_PATTERN: "text with no control characters or outer spaces",
    TEXT_PATTERN: "text with no NUL character",
}

Id = Annotated[str, Meta(min_length=1, max_length=limits.ID_LENGTH, pattern=ID_PATTERN)]
Text = Annotated[str, Meta(max_length=limits.ID_LENGTH, pattern=TEXT_PATTERN)]
Quantity = Annotated[int, Meta(ge=1, le=limits.QUANTITY)]
Units = Annotated[int, Meta(ge=0, le=limits.LEVEL)]
Moment = Annotated[datetime, Meta(tz=True)]
Version = Annotated[int, Meta(ge=1, le=limits.LEVEL)]
TtlSeconds = Annotated[int, Meta(ge=1, le=limits.TTL_SECONDS)]
Timestamp = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]

LiveState = Literal["held", "confirmed", "expired"]
State = Literal["held", "confirmed", "expired", "fulfilled", "released"]
MovementKind = Literal[
    "restock",
    "adjust",
    "count",
    "transfer",
    "reserve",
    "amend",
    "cover",
    "release",
    "expire",
    "fulfil",
    "return",
]

DEFAULT_LOCATION = "default"
DEFAULT_STORE = "default"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@lru_cache(maxsize=256)  # A batch's orders share their times.
def timestamp(ms: int) -> str:
    moment = _EPOCH + timedelta(milliseconds=ms)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def optional_timestamp(ms: int | None) -> str | None:
    return None if ms is None else timestamp(ms)


def milliseconds(moment: datetime | None) -> int | None:
    return None if moment is None else max(0, (moment - _EPOCH) // timedelta(milliseconds=1))
