"""From a form's fields to the contract's requests, and from a refusal back to the form."""

import re
import secrets
from collections.abc import Mapping
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
from msgspec import inspect

from inventory.api.decoding import REQUIRED, decode_id, decode_json
from inventory.contract.fields import PATTERN_RULES
from inventory.contract.refusals import Refusal, invalid

T = TypeVar("T")

_SEEN = msgspec.json.Decoder(dict[str, Any])
# The API's details speak to a programmer.
_IN_PLAIN_WORDS = {
    "id_reused": "This form was already sent with other values, and those were recorded. "
    "Check the figures below, and send it again if this is a further change.",
    "locked": "The warehouse is working on this order, and holds its lock. Try again shortly.",
    "unavailable": "The service could not answer in time, and a change may still take effect. "
    "It is safe to try again: a form that is sent twice acts once.",
}
_LABELS = {
    "sku": "SKU",
    "url": "URL",
    "delta": "Change",
    "on_hand": "Counted",
    "id": "Name",
    "as_of": "Counted at",
    "happened_at": "The time",
}
# What a refusal has shown to be out of date, and the form must not send again.
_SPENT = {"id_reused": "once", "count_conflict": "seen"}


class Stale(Refusal):
    """The form was drawn before somebody else's change."""

    def __init__(self, what: str) -> None:
        detail = f"{what} since you opened this page. Nothing was saved. This is how it stands now."
        super().__init__("version_conflict", detail)


class Form:
    """What a template draws a form from: afresh, or as it was sent and refused."""

    def __init__(
        self, sent: Mapping[str, str] | None = None, refusal: Refusal | None = None
    ) -> None:
        self.refused = refusal is not None
        self.sent = dict(sent or {}) if not isinstance(refusal, Stale) else {}
        self.wrong = _field(refusal) if refusal else None
        if refusal:
            self.sent.pop(_SPENT.get(refusal.code, ""), None)
        self.once = self.sent.get("once") or f"dashboard-{secrets.token_hex(12)}"
        """The operation's id. However often this copy of the form is sent, it acts once."""

    def value(self, name: str, default: object = None) -> object:
        return self.sent.get(name, "") if self.sent else "" if default is None else default

    def checked(self, name: str, default: bool) -> bool:
        return name in self.sent if self.sent else default


def checked(kind: type[T], value: object) -> T:
    """Holds text from a browser to the rules that the API holds JSON to."""
    try:
        return decode_json(msgspec.json.Decoder(kind, strict=False), msgspec.json.encode(value))
    except Refusal as refusal:
        field = refusal.fields["field"]
        rule = _rule(inspect.type_info(kind), re.findall(r"\w+", field))
        if rule and refusal.reason != REQUIRED:
            raise invalid(field, f"expected {rule}") from None
        raise


def named(fields: Mapping[str, str], name: str) -> str:
    """An id that is no part of a request's body: the API would have it in the path."""
    if name not in fields:
        raise invalid(name, REQUIRED)
    return decode_id(name, quote(fields[name]))


def seen(form: Mapping[str, str]) -> dict[str, Any]:
    """What the page showed when it drew the form."""
    return decode_json(_SEEN, form.get("seen", "").encode())


def edits(shown: Mapping[str, Any], wanted: object, present: object) -> dict[str, Any]:
    """The fields that the user changed. Stale if somebody else has changed one of them too."""
    new, now = (msgspec.json.decode(msgspec.json.encode(each)) for each in (wanted, present))
    edited = {name: value for name, value in new.items() if value != shown.get(name)}
    for name, value in edited.items():
        if now[name] not in (shown.get(name), value):
            raise Stale(f"Somebody else has changed “{_label(name)}”")
    return edited


def explain(refusal: Refusal) -> str:
    if refusal.code == "count_conflict":
        [conflict] = refusal.fields["conflicts"]
        return (
            f"Stock has changed since you opened this page: {conflict['location']} now has "
            f"{conflict['on_hand']:,} on hand. Check your count, and send it again if it stands."
        )
    if field := _field(refusal):
        return f"{_label(field)}: {refusal.reason.replace('`from`', 'From')}."
    return _IN_PLAIN_WORDS.get(refusal.code, refusal.detail)


def _rule(kind: inspect.Type, path: list[str]) -> str | None:
    """What the field at this path, such as `lines`, `0`, `quantity`, takes, in plain words."""
    match kind, path:
        case inspect.Metadata(type=inner), _:
            return _rule(inner, path)
        case inspect.UnionType(types=types), _:
            return next(filter(None, (_rule(each, path) for each in types)), None)
        case inspect.StructType(fields=fields), [name, *rest]:
            return next((_rule(f.type, rest) for f in fields if f.encode_name == name), None)
        case inspect.ListType(item_type=item), [_, *rest]:
            return _rule(item, rest)
        case inspect.ListType(min_length=least, max_length=int(most)), []:
            return f"{least or 0} to {most:,} of them"
        case inspect.IntType(ge=int(least), le=int(most)), []:
            return f"a whole number from {least:,} to {most:,}"
        case inspect.StrType(pattern=pattern, max_length=int(most)), []:
            return f"{PATTERN_RULES.get(pattern or '', 'text')}, of at most {most:,} characters"
    return None


def _field(refusal: Refusal) -> str | None:
    """The form's name for it: `lines[0].quantity` is `quantity`."""
    return re.sub(r"^lines\[0\]\.", "", refusal.fields.get("field", "")) or None


def _label(field: str) -> str:
    if part := re.fullmatch(r"components\[(\d+)\]\.(\w+)", field):
        return f"{_label(part[2])} of part {int(part[1]) + 1}"
    return _LABELS.get(field) or field.replace("_", " ").capitalize()
