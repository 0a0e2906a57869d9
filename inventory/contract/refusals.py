"""Every way to say no: its code, its HTTP status and what it tells the caller."""

from collections.abc import Callable, Sequence
from http import HTTPStatus
from typing import Any, NamedTuple

_NAMED_IN_DETAIL = 5


class Kind(NamedTuple):
    status: int
    meaning: str
    cause: Callable[[dict[str, Any]], str] | None = None
    """Puts the refusal's fields into words."""


def _some(parts: Sequence[str]) -> str:
    more = len(parts) - _NAMED_IN_DETAIL
    return ", ".join(parts[:_NAMED_IN_DETAIL]) + (f" and {more} more" if more > 0 else "")


def _names(field: str) -> Callable[[dict[str, Any]], str]:
    return lambda fields: _some(fields[field])


def _each(field: str, template: str) -> Callable[[dict[str, Any]], str]:
    return lambda fields: _some([template.format_map(item) for item in fields[field]])


KINDS = {
    "invalid_request": Kind(400, "The request is malformed"),
    "invalid_file": Kind(400, "The file has errors, listed in `errors`; nothing was imported"),
    "unauthorized": Kind(401, "Send a valid key as `Authorization: Bearer KEY`"),
    "forbidden": Kind(403, "The key's role does not allow this"),
    "not_found": Kind(404, "There is no such thing in this store"),
    "method_not_allowed": Kind(405, "The path does not take this method"),
    "cursor_expired": Kind(
        410,
        "Events after the cursor have been pruned",
        "read the stock afresh, and go on from `now` or from {oldest}".format_map,
    ),
    "too_many_webhooks": Kind(409, "The store has all the webhooks it may", "{limit}".format_map),
    "too_large": Kind(413, "The body is too large"),
    "id_reused": Kind(409, "The id was used for a request with other content", "{id}".format_map),
    "unknown_sku": Kind(409, "The store has no such SKU", _names("skus")),
    "unknown_location": Kind(409, "The store has no such location", _names("locations")),
    "insufficient_stock": Kind(
        409,
        "There is not enough stock",
        _each("shortages", "{sku} ({requested} requested, {available} available)"),
    ),
    "reservation_expired": Kind(409, "The hold has expired; confirm or extend it to try again"),
    "reservation_released": Kind(409, "The order was released, which is final"),
    "already_confirmed": Kind(409, 'The order is paid; send "if_state": "confirmed" to change it'),
    "already_fulfilled": Kind(409, "The whole order has shipped"),
    "wrong_state": Kind(409, "The order is not in `if_state`", "it is {state}".format_map),
    "version_conflict": Kind(
        409, "The order is not at `expected_version`", "it is at {version}".format_map
    ),
    "not_confirmed": Kind(409, "Only a confirmed order can ship", "it is {state}".format_map),
    "exceeds_reserved": Kind(
        409,
        "The order does not have that much left to ship",
        _each("lines", "{sku} ({requested} requested, {remaining} left)"),
    ),
    "insufficient_on_hand": Kind(
        409,
        "There is not enough on hand",
        _each("shortages", "{sku} ({requested} requested, {available} there)"),
    ),
    "not_for_sale": Kind(409, "The SKU is not active", _names("skus")),
    "purchase_limit": Kind(
        409,
        "The order goes past a limit per customer, or has no `customer_id` to count it under",
        _each("limits", "{sku} ({requested} requested, {remaining} of {limit} left)"),
    ),
    "below_fulfilled": Kind(
        409,
        "A line cannot go below what has shipped",
        _each("lines", "{sku} ({requested} requested, {fulfilled} shipped)"),
    ),
    "exceeds_fulfilled": Kind(
        409,
        "The order does not have that much left to return",
        _each("lines", "{sku} ({requested} requested, {remaining} left)"),
    ),
    "count_conflict": Kind(
        409,
        "A level is not at `expected_on_hand`",
        _each("conflicts", "{sku} has {on_hand} at {location}"),
    ),
    "not_stocked": Kind(409, "A kit has no stock of its own", _names("skus")),
    "policy_conflict": Kind(
        409, "The change does not fit the present stock or orders, or `expected`"
    ),
    "rate_limited": Kind(429, "The customer has tried too often; wait for `Retry-After`"),
    "lock_lost": Kind(409, "That token does not hold the order's lock"),
    "locked": Kind(423, "Somebody else holds the order's lock"),
    "internal_error": Kind(500, "The service failed; its log has the cause"),
    "unavailable": Kind(503, "The request may still take effect: send the same request again"),
}


class Refusal(Exception):
    def __init__(
        self, code: str, detail: str | None = None, *, reason: str = "", **fields: Any
    ) -> None:
        """`reason` is what is wrong with the request's `field`."""
        kind, self.reason = KINDS[code], reason
        if reason:
            detail = f"`{fields['field']}`: {reason}."
        elif detail is None:
            detail = f"{kind.meaning}: {kind.cause(fields)}." if kind.cause else f"{kind.meaning}."
        super().__init__(detail)
        self.status = kind.status
        self.code = code
        self.detail = detail
        self.fields = fields

    def problem(self) -> dict[str, Any]:
        """The refusal as an RFC 9457 problem document."""
        return {
            "type": "about:blank",
            "title": HTTPStatus(self.status).phrase,
            "status": self.status,
            "code": self.code,
            "detail": self.detail,
            **self.fields,
        }


class Unavailable(Refusal):
    """A server is away or the service is overloaded. `error` is for the log alone."""

    def __init__(self, cause: str, error: BaseException | None = None) -> None:
        super().__init__("unavailable", f"{cause}. {KINDS['unavailable'].meaning}.")
        self.cause = cause
        self.error = f"{type(error).__name__}: {error}".removesuffix(": ") if error else None


def invalid(field: str, reason: str) -> Refusal:
    return Refusal("invalid_request", field=field, reason=reason)
