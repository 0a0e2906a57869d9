"""Locking an order, shipping it, and taking it back."""

from inventory.api.endpoint import Reply, created_or_replayed, handles
from inventory.contract import requests
from inventory.contract.answers import Lease, LockReleased, Reservation
from inventory.contract.operations import Fulfilment
from inventory.service.keyring import Caller
from inventory.writes import commands


@handles(Fulfilment.lock, fast=True)
async def lock(caller: Caller, order_id: str, body: requests.Lock) -> Lease:
    return (await caller.store.submit(commands.lock(order_id, body))).lease()


@handles(Fulfilment.extend_lock, fast=True)
async def extend_lock(caller: Caller, order_id: str, body: requests.ExtendLock) -> Lease:
    return (await caller.store.submit(commands.extend_lock(order_id, body))).lease()


@handles(Fulfilment.release_lock, fast=True)
async def release_lock(caller: Caller, order_id: str, body: requests.ReleaseLock) -> LockReleased:
    return LockReleased((await caller.store.submit(commands.release_lock(order_id, body))).released)


@handles(Fulfilment.fulfil, fast=True)
async def fulfil(caller: Caller, order_id: str, body: requests.Fulfil) -> Reply[Reservation]:
    outcome = await caller.store.submit(commands.fulfil(order_id, body, caller.actor))
    return created_or_replayed(outcome.created, outcome.reservation())


@handles(Fulfilment.take_back, fast=True)
async def take_back(caller: Caller, order_id: str, body: requests.Return) -> Reply[Reservation]:
    outcome = await caller.store.submit(commands.take_back(order_id, body, caller.actor))
    return created_or_replayed(outcome.created, outcome.reservation())
