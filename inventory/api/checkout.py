"""Holding stock for an order, and what becomes of the hold."""

import msgspec

from inventory.api.decoding import decode_json
from inventory.api.route import Reply, created_or_replayed, route
from inventory.contract import limits, requests
from inventory.contract.answers import BatchResult, BatchResults, Reservation
from inventory.contract.refusals import Refusal, invalid
from inventory.contract.roles import CHECKOUT, READ
from inventory.core import commands
from inventory.core.keyring import Caller
from inventory.core.write_path import Result
from inventory.ledger import reservations

_reserve = msgspec.json.Decoder(requests.Reserve)


@route(
    "POST /v1/reservations",
    CHECKOUT,
    [
        "id_reused",
        "reservation_expired",
        "reservation_released",
        "unknown_sku",
        "insufficient_stock",
    ],
)
async def reserve(caller: Caller, body: requests.Reserve) -> Reply[Reservation]:
    """Hold every line of an order, or none."""
    outcome = await caller.store.submit(commands.reserve(body, caller.actor))
    return created_or_replayed(outcome.created, outcome.reservation())


@route("POST /v1/batch/reservations", CHECKOUT)
async def reserve_batch(caller: Caller, body: requests.ReserveBatch[msgspec.Raw]) -> BatchResults:
    """Reserve many orders, in order. Each stands alone, and has its own status and body."""
    orders = [_command_or_refusal(raw, caller.actor) for raw in body.reservations]
    valid = [order for order in orders if isinstance(order, commands.Command)]
    if sum(command.lines for command in valid) > limits.BATCH_LINES:
        raise invalid("reservations", f"more than {limits.BATCH_LINES} lines in all")
    decided = iter(await caller.store.batcher.submit(valid))
    return BatchResults(
        [_result(order if isinstance(order, Refusal) else next(decided)) for order in orders]
    )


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
    ["not_found", "reservation_released", "version_conflict", "insufficient_stock"],
)
async def confirm(caller: Caller, order_id: str, body: requests.Confirm) -> Reservation:
    """Mark an order as paid. After expiry, this takes the stock again if it is there."""
    return (await caller.store.submit(commands.confirm(order_id, body, caller.actor))).reservation()


@route(
    "POST /v1/reservations/{order_id}/extend",
    CHECKOUT,
    ["not_found", "reservation_released", "insufficient_stock"],
)
async def extend(caller: Caller, order_id: str, body: requests.Extend) -> Reservation:
    """Move a hold's deadline to now + ttl, never earlier than it was."""
    return (await caller.store.submit(commands.extend(order_id, body, caller.actor))).reservation()


@route(
    "POST /v1/reservations/{order_id}/release",
    CHECKOUT,
    ["not_found", "lock_lost", "locked", "already_fulfilled", "already_confirmed", "wrong_state"],
)
async def release(caller: Caller, order_id: str, body: requests.Release) -> Reservation:
    """Give back what has not shipped, for good. A paid order needs `"if_state": "confirmed"`."""
    return (await caller.store.submit(commands.release(order_id, body, caller.actor))).reservation()


def _command_or_refusal(raw: msgspec.Raw, actor: str) -> commands.Command | Refusal:
    try:
        return commands.reserve(decode_json(_reserve, raw), actor)
    except Refusal as refusal:
        return refusal


def _result(result: Result) -> BatchResult:
    if isinstance(result, Refusal):
        return BatchResult(result.status, result.problem())
    return BatchResult(201 if result.created else 200, result.reservation())
