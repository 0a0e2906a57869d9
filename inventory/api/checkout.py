"""Holding stock for an order, and what becomes of the hold."""

import msgspec

from inventory.api.decoding import decode_json
from inventory.api.route import Reply, route
from inventory.contract import limits, requests
from inventory.contract.answers import BatchResult, BatchResults, Page, Reservation
from inventory.contract.refusals import Refusal, invalid
from inventory.contract.roles import ADMIN, CHECKOUT, FULFILMENT, READ
from inventory.ledger.orders import reservations
from inventory.service.keyring import Caller
from inventory.writes import commands
from inventory.writes.write_path import Result

_reserve = msgspec.json.Decoder(requests.Reserve)

_ALLOCATION = ("not_stocked", "not_for_sale", "purchase_limit", "insufficient_stock")
_NEW_LINES = ("unknown_location", "unknown_sku", *_ALLOCATION)
_GUARDS = ("lock_lost", "locked", "already_fulfilled", "already_confirmed", "wrong_state")


@route(
    "POST /v1/reservations",
    CHECKOUT,
    ["reservation_expired", "reservation_released", "rate_limited", "id_reused", *_NEW_LINES],
)
async def reserve(caller: Caller, body: requests.Reserve) -> Reply[Reservation]:
    """Hold every line of an order, or none."""
    [result] = await caller.store.batcher.submit((_reserve_command(body, caller),))
    if isinstance(result, Refusal):
        if "attempts_left" in result.fields:
            result.headers = _rate_headers(
                result.fields["attempts_left"], result.fields.get("retry_after")
            )
        raise result
    headers = () if result.attempts_left is None else _rate_headers(result.attempts_left)
    return Reply(201 if result.created else 200, result.reservation(), headers)


@route("POST /v1/batch/reservations", CHECKOUT)
async def reserve_batch(caller: Caller, body: requests.ReserveBatch[msgspec.Raw]) -> BatchResults:
    """Reserve many orders, in order. Each stands alone, and has its own status and body."""
    # Decoding orders only to refuse them would starve those that are queued already.
    caller.store.batcher.require_room(len(body.reservations), len(body.reservations))
    orders = [_command_or_refusal(raw, caller) for raw in body.reservations]
    valid = [order for order in orders if isinstance(order, commands.Command)]
    if sum(command.lines for command in valid) > limits.BATCH_LINES:
        raise invalid("reservations", f"more than {limits.BATCH_LINES} lines in all")
    decided = iter(await caller.store.batcher.submit(valid))
    return BatchResults(
        [_result(order if isinstance(order, Refusal) else next(decided)) for order in orders]
    )


@route("GET /v1/reservations", READ)
async def list_reservations(caller: Caller, query: requests.FindReservations) -> Page[Reservation]:
    """Reservations, oldest first. `sku` finds kit parts too; `location` finds units held there."""
    return await reservations.find(caller.store.ledger, caller.store.id, query)


@route("GET /v1/reservations/{order_id}", READ, ["not_found"])
async def get_reservation(caller: Caller, order_id: str) -> Reservation:
    """Read a reservation."""
    order = await reservations.get(caller.store.ledger, caller.store.id, order_id)
    if not order:
        raise Refusal("not_found", f"There is no reservation for the order {order_id}.")
    return order.answer()


@route(
    "POST /v1/reservations/{order_id}/confirm",
    CHECKOUT,
    ["not_found", "reservation_released", "version_conflict", *_ALLOCATION],
)
async def confirm(caller: Caller, order_id: str, body: requests.Confirm) -> Reservation:
    """Mark an order as paid. After expiry, this takes the stock again if it is there."""
    if body.force:
        _check_may_force(caller)
    return (await caller.store.submit(commands.confirm(order_id, body, caller.actor))).reservation()


@route(
    "POST /v1/reservations/{order_id}/extend",
    CHECKOUT,
    ["not_found", "reservation_released", *_ALLOCATION],
)
async def extend(caller: Caller, order_id: str, body: requests.Extend) -> Reservation:
    """Move a hold's deadline to now + ttl, never earlier than it was."""
    return (await caller.store.submit(commands.extend(order_id, body, caller.actor))).reservation()


@route("POST /v1/reservations/{order_id}/expire", CHECKOUT, ["not_found"])
async def expire(caller: Caller, order_id: str, body: requests.Expire) -> Reservation:
    """End a hold now, as its deadline would, so that a later payment can still take the stock."""
    return (await caller.store.submit(commands.expire_now(order_id, caller.actor))).reservation()


@route(
    "POST /v1/reservations/{order_id}/release",
    CHECKOUT,
    ["not_found", *_GUARDS],
)
async def release(caller: Caller, order_id: str, body: requests.Release) -> Reservation:
    """Give back what has not shipped, for good. A paid order needs `"if_state": "confirmed"`."""
    return (await caller.store.submit(commands.release(order_id, body, caller.actor))).reservation()


@route(
    "PUT /v1/reservations/{order_id}/lines",
    CHECKOUT | FULFILMENT,
    [
        "not_found",
        "reservation_released",
        *_GUARDS,
        "version_conflict",
        "below_fulfilled",
        *_NEW_LINES,
    ],
)
async def amend(caller: Caller, order_id: str, body: requests.Amend) -> Reservation:
    """Replace an order's lines, or move it. Reductions always succeed; refused, the hold stands."""
    return (await caller.store.submit(commands.amend(order_id, body, caller.actor))).reservation()


def _check_may_force(caller: Caller) -> None:
    if caller.role not in ADMIN:
        raise Refusal("forbidden", f"`force` needs the role admin; the key has {caller.role}.")


def _reserve_command(body: requests.Reserve, caller: Caller) -> commands.Command:
    if body.force:
        _check_may_force(caller)
    return commands.reserve(body, caller.actor)


def _rate_headers(left: int, retry_after: int | None = None) -> list[tuple[bytes, bytes]]:
    remaining = [(b"x-ratelimit-remaining", b"%d" % left)]
    return [*remaining, (b"retry-after", b"%d" % retry_after)] if retry_after else remaining


def _command_or_refusal(raw: msgspec.Raw, caller: Caller) -> commands.Command | Refusal:
    try:
        return _reserve_command(decode_json(_reserve, raw), caller)
    except Refusal as refusal:
        return refusal


def _result(result: Result) -> BatchResult:
    if isinstance(result, Refusal):
        return BatchResult(result.status, result.problem())
    return BatchResult(201 if result.created else 200, result.reservation())
