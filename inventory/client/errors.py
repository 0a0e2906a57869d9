"""What a call can raise: an exception for each refusal, and two for having no proper answer."""

from typing import ClassVar

from inventory.contract.problems import ProblemDetails
from inventory.contract.refusals import Refusal


class InventoryError(Exception):
    """The base of all that are here."""


class ConnectionFailed(InventoryError):
    """No answer came. The request may have taken effect."""


class UnexpectedAnswer(InventoryError):
    """Something answered, but not as the service does: a proxy, or another site."""


class Refused(InventoryError):
    """The service said no. A code that is newer than this client is raised as this class."""

    by_code: ClassVar[dict[str, type["Refused"]]] = {}

    def __init_subclass__(cls, code: str | None = None) -> None:
        if code:
            cls.by_code[code] = cls

    def __init__(self, problem: ProblemDetails, request_id: str | None = None) -> None:
        super().__init__(problem, request_id)
        self.problem, self.request_id = problem, request_id
        self.code, self.status = problem.code, problem.status

    def __str__(self) -> str:
        return self.problem.detail


def refused(problem: ProblemDetails, request_id: str | None = None) -> Refused:
    return Refused.by_code.get(problem.code, Refused)(problem, request_id)


def foreseen(refusal: Refusal) -> Refused:
    """A refusal that the client arrives at without the service's word."""
    return refused(ProblemDetails(**refusal.problem()))


class InvalidRequest(Refused, code="invalid_request"):
    """`problem.field` names what is malformed."""


class InvalidFile(Refused, code="invalid_file"):
    """`problem.errors` names the rows. Nothing was imported."""


class Unauthorized(Refused, code="unauthorized"):
    """The key is missing, unknown or revoked."""


class Forbidden(Refused, code="forbidden"):
    """The key's role does not allow this."""


class NotFound(Refused, code="not_found"):
    """There is no such thing in the key's store."""


class MethodNotAllowed(Refused, code="method_not_allowed"):
    """The path does not take this method."""


class CursorExpired(Refused, code="cursor_expired"):
    """Events were pruned. `problem.oldest` is the earliest cursor that works."""


class TooManyWebhooks(Refused, code="too_many_webhooks"):
    """The store has `problem.limit` webhooks already."""


class TooLarge(Refused, code="too_large"):
    """The body is over its limit."""


class IdReused(Refused, code="id_reused"):
    """`problem.id` was used for a request with other content."""


class UnknownSku(Refused, code="unknown_sku"):
    """The store does not have `problem.skus`."""


class UnknownLocation(Refused, code="unknown_location"):
    """The store does not have `problem.locations`."""


class InsufficientStock(Refused, code="insufficient_stock"):
    """`problem.shortages` lists every short SKU."""


class ReservationExpired(Refused, code="reservation_expired"):
    """Confirm or extend the hold to take the stock again."""


class ReservationReleased(Refused, code="reservation_released"):
    """The order was released, which is final."""


class AlreadyConfirmed(Refused, code="already_confirmed"):
    """Changing a paid order needs `if_state="confirmed"`."""


class AlreadyFulfilled(Refused, code="already_fulfilled"):
    """The whole order has shipped."""


class WrongState(Refused, code="wrong_state"):
    """The order is in `problem.state`, not `if_state`."""


class VersionConflict(Refused, code="version_conflict"):
    """The order is at `problem.version`, not `expected_version`."""


class NotConfirmed(Refused, code="not_confirmed"):
    """The order is in `problem.state`, so it cannot ship."""


class ExceedsReserved(Refused, code="exceeds_reserved"):
    """`problem.lines` ask for more than is left to ship."""


class InsufficientOnHand(Refused, code="insufficient_on_hand"):
    """`problem.shortages` lists what is not on the shelf."""


class NotForSale(Refused, code="not_for_sale"):
    """`problem.skus` are not active."""


class PurchaseLimit(Refused, code="purchase_limit"):
    """`problem.limits` lists what the customer may not have more of."""


class BelowFulfilled(Refused, code="below_fulfilled"):
    """`problem.lines` would go below what has shipped."""


class ExceedsFulfilled(Refused, code="exceeds_fulfilled"):
    """`problem.lines` ask for more than is left to return."""


class CountConflict(Refused, code="count_conflict"):
    """`problem.conflicts` lists the levels as they are now."""


class NotStocked(Refused, code="not_stocked"):
    """`problem.skus` have no stock of their own."""


class PolicyConflict(Refused, code="policy_conflict"):
    """The change does not fit the present stock or orders."""


class RateLimited(Refused, code="rate_limited"):
    """The customer may try again in `problem.retry_after` seconds."""


class LockLost(Refused, code="lock_lost"):
    """The token does not hold the order's lock."""


class Locked(Refused, code="locked"):
    """Somebody else holds the order's lock."""


class InternalError(Refused, code="internal_error"):
    """The service failed. Its log has the cause, under `request_id`."""


class Unavailable(Refused, code="unavailable"):
    """The request may still take effect. Send the same one again."""
