"""Locking an order, shipping it, and taking it back."""

from inventory.api.route import Reply, created_or_replayed, route
from inventory.contract import requests
from inventory.contract.answers import Lease, LockReleased, Reservation
from inventory.contract.roles import FULFILMENT
from inventory.service.keyring import Caller
from inventory.writes import commands


@route("POST /v1/reservations/{order_id}/lock", FULFILMENT, ["not_found", "locked"])
async def lock(caller: Caller, order_id: str, body: requests.Lock) -> Lease:
    """Take an order's lock. The holder's repeat renews it, and each new lease raises `fence`."""
    return (await caller.store.submit(commands.lock(order_id, body))).lease()


@route("POST /v1/reservations/{order_id}/lock/extend", FULFILMENT, ["not_found", "lock_lost"])
async def extend_lock(caller: Caller, order_id: str, body: requests.ExtendLock) -> Lease:
    """Lengthen a lease that the token still holds."""
    return (await caller.store.submit(commands.extend_lock(order_id, body))).lease()


@route("POST /v1/reservations/{order_id}/lock/release", FULFILMENT, ["not_found"])
async def release_lock(caller: Caller, order_id: str, body: requests.ReleaseLock) -> LockReleased:
    """Free the lock, if the token holds it."""
    return LockReleased((await caller.store.submit(commands.release_lock(order_id, body))).released)


@route(
    "POST /v1/reservations/{order_id}/fulfilments",
    FULFILMENT,
    [
        "not_found",
        "id_reused",
        "lock_lost",
        "locked",
        "not_confirmed",
        "unknown_location",
        "exceeds_reserved",
        "insufficient_on_hand",
    ],
)
async def fulfil(caller: Caller, order_id: str, body: requests.Fulfil) -> Reply[Reservation]:
    """Ship some lines of a confirmed order, or all that remain."""
    outcome = await caller.store.submit(commands.fulfil(order_id, body, caller.actor))
    return created_or_replayed(outcome.created, outcome.reservation())


@route(
    "POST /v1/reservations/{order_id}/returns",
    FULFILMENT,
    ["not_found", "id_reused", "unknown_location", "exceeds_fulfilled", "not_stocked"],
)
async def take_back(caller: Caller, order_id: str, body: requests.Return) -> Reply[Reservation]:
    """Record a return of shipped units, and restock them unless `restock` is false."""
    outcome = await caller.store.submit(commands.take_back(order_id, body, caller.actor))
    return created_or_replayed(outcome.created, outcome.reservation())
