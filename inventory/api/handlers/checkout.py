"""Holding stock for an order, and what becomes of the hold."""

import msgspec

from inventory.api.decoding import decode_json
from inventory.api.endpoint import Reply, handles
from inventory.contract import limits, requests
from inventory.contract.answers import BatchResult, BatchResults, Page, Reservation
from inventory.contract.operations import Checkout
from inventory.contract.refusals import Refusal, invalid
from inventory.contract.roles import ADMIN
from inventory.ledger.orders import reservations
from inventory.service.keyring import Caller
from inventory.writes import commands
from inventory.writes.write_path import Result

_reserve = msgspec.json.Decoder(requests.Reserve)


@handles(Checkout.reserve, fast=True)
async def reserve(caller: Caller, body: requests.Reserve) -> Reply[Reservation]:
    [result] = await caller.store.batcher.submit((_reserve_command(body, caller),))
    if isinstance(result, Refusal):
        raise result
    left = result.attempts_left
    headers = None if left is None else {"x-ratelimit-remaining": str(left)}
    return Reply(201 if result.created else 200, result.reservation(), headers)


@handles(Checkout.reserve_batch, fast=True)
async def reserve_batch(caller: Caller, body: requests.ReserveBatch[msgspec.Raw]) -> BatchResults:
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


@handles(Checkout.list_reservations)
async def list_reservations(caller: Caller, query: requests.FindReservations) -> Page[Reservation]:
    return await reservations.find(caller.store.ledger, caller.store.id, query)


@handles(Checkout.get_reservation, fast=True)
async def get_reservation(caller: Caller, order_id: str) -> Reservation:
    order = await reservations.get(caller.store.ledger, caller.store.id, order_id)
    if not order:
        raise Refusal("not_found", f"There is no reservation for the order {order_id}.")
    return order.answer()


@handles(Checkout.confirm, fast=True)
async def confirm(caller: Caller, order_id: str, body: requests.Confirm) -> Reservation:
    if body.force:
        _check_may_force(caller)
    return (await caller.store.submit(commands.confirm(order_id, body, caller.actor))).reservation()


@handles(Checkout.extend, fast=True)
async def extend(caller: Caller, order_id: str, body: requests.Extend) -> Reservation:
    return (await caller.store.submit(commands.extend(order_id, body, caller.actor))).reservation()


@handles(Checkout.expire, fast=True)
async def expire(caller: Caller, order_id: str, body: requests.Expire) -> Reservation:
    return (await caller.store.submit(commands.expire_now(order_id, caller.actor))).reservation()


@handles(Checkout.release, fast=True)
async def release(caller: Caller, order_id: str, body: requests.Release) -> Reservation:
    return (await caller.store.submit(commands.release(order_id, body, caller.actor))).reservation()


@handles(Checkout.amend, fast=True)
async def amend(caller: Caller, order_id: str, body: requests.Amend) -> Reservation:
    return (await caller.store.submit(commands.amend(order_id, body, caller.actor))).reservation()


def _check_may_force(caller: Caller) -> None:
    if caller.role not in ADMIN:
        raise Refusal("forbidden", f"`force` needs the role admin; the key has {caller.role}.")


def _reserve_command(body: requests.Reserve, caller: Caller) -> commands.Command:
    if body.force:
        _check_may_force(caller)
    return commands.reserve(body, caller.actor)


def _command_or_refusal(raw: msgspec.Raw, caller: Caller) -> commands.Command | Refusal:
    try:
        return _reserve_command(decode_json(_reserve, raw), caller)
    except Refusal as refusal:
        return refusal


def _result(result: Result) -> BatchResult:
    if isinstance(result, Refusal):
        return BatchResult(result.status, result.problem())
    return BatchResult(201 if result.created else 200, result.reservation())
