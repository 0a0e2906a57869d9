"""Turns what callers send about orders into requests for the scripts in lua/."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec

from inventory.contract import requests
from inventory.contract.fields import DEFAULT_LOCATION, milliseconds
from inventory.contract.records import OPERATION, ORDER, STOCK, STORE


class Command(msgspec.Struct, gc=False):
    script: str
    request: dict[str, Any]
    recall: Sequence[str]
    """The records that it is known to need. The script asks for any others."""
    lines: int = 1
    skus: Iterable[str] = ()
    """These are recalled too, unless Redis is likely to have them."""


def reserve(body: requests.Reserve, actor: str) -> Command:
    quantities = summed(body.lines)
    # Only what was given: most orders have none of these, and should not pay for them.
    options: dict[str, Any] = {}
    if body.customer_id:
        options["customer_id"] = body.customer_id
    if body.confirm:
        options["confirm"] = True
    if body.locations:
        options["locations"] = _distinct(body.locations)
    if not body.split:
        options["split"] = False
    if body.force:
        options["force"] = True
    request = {
        "order_id": body.order_id,
        "lines": body.lines if len(quantities) == len(body.lines) else as_lines(quantities),
        "ttl_ms": body.ttl_seconds * 1000,
        "fingerprint": fingerprint(
            lines=sorted(quantities.items()), ttl_seconds=body.ttl_seconds, **options
        ),
        "actor": actor,
        **options,
    }
    if body.customer_id and not body.force:
        request["attempt"] = os.urandom(8).hex()
    return Command("reserve", request, (ORDER + body.order_id,), len(quantities), quantities)


def confirm(order_id: str, body: requests.Confirm, actor: str) -> Command:
    return _on_order(
        "confirm", order_id, expected_version=body.expected_version, force=body.force, actor=actor
    )


def extend(order_id: str, body: requests.Extend, actor: str) -> Command:
    return _on_order("extend", order_id, ttl_ms=body.ttl_seconds * 1000, actor=actor)


def amend(order_id: str, body: requests.Amend, actor: str) -> Command:
    quantities = summed(body.lines)
    options = {
        "locations": body.locations and _distinct(body.locations),
        "split": body.split,
        "customer_id": body.customer_id,
    }
    command = _on_order(
        "amend",
        order_id,
        lines=as_lines(quantities),
        fingerprint=fingerprint(lines=sorted(quantities.items()), **options),
        expected_version=body.expected_version,
        if_state=body.if_state,
        lock_token=_hidden(body.lock_token),
        actor=actor,
        **options,
    )
    command.lines, command.skus = len(quantities), quantities
    return command


def release(order_id: str, body: requests.Release, actor: str) -> Command:
    return _on_order(
        "compensate",
        order_id,
        expire=False,
        if_state=body.if_state,
        lock_token=_hidden(body.lock_token),
        actor=actor,
    )


def expire_now(order_id: str, actor: str) -> Command:
    return _on_order("compensate", order_id, expire=True, early=True, actor=actor)


def expire(order_id: str) -> Command:
    return _on_order("compensate", order_id, expire=True, actor="sweeper")


def lock(order_id: str, body: requests.Lock) -> Command:
    return _on_order("lock", order_id, token=_hidden(body.token), ttl_ms=body.ttl_seconds * 1000)


def extend_lock(order_id: str, body: requests.ExtendLock) -> Command:
    ttl_ms = body.ttl_seconds * 1000
    return _on_order("extend_lock", order_id, token=_hidden(body.token), ttl_ms=ttl_ms)


def release_lock(order_id: str, body: requests.ReleaseLock) -> Command:
    return _on_order("release_lock", order_id, token=_hidden(body.token))


def fulfil(order_id: str, body: requests.Fulfil, actor: str) -> Command:
    shipped_ms = milliseconds(body.shipped_at)
    content = {"location": body.location, "shipped_ms": shipped_ms}
    command = _parcel("fulfil", order_id, body.id, body.lines or (), actor, content)
    # The token is not in the fingerprint: a retry may come under a new lease.
    command.request.update(
        location=body.location, happened_ms=shipped_ms, lock_token=_hidden(body.lock_token)
    )
    return command


def take_back(order_id: str, body: requests.Return, actor: str) -> Command:
    options = {
        "restock": body.restock,
        "location": body.location,
        "happened_ms": milliseconds(body.happened_at),
    }
    # Stored fingerprints have `default` where no location was given.
    content = options | {"location": body.location or DEFAULT_LOCATION}
    command = _parcel("take_back", order_id, body.id, body.lines, actor, content)
    command.request |= options
    return command


def load(skus: Sequence[str]) -> Command:
    request = {"lines": [{"sku": sku} for sku in skus]}
    return Command("load", request, [STORE, *(STOCK + sku for sku in skus)], len(skus))


def summed(lines: Iterable[requests.Line]) -> dict[str, int]:
    quantities: dict[str, int] = {}
    for line in lines:
        quantities[line.sku] = quantities.get(line.sku, 0) + line.quantity
    return quantities


def as_lines(quantities: dict[str, int]) -> list[requests.Line]:
    return [requests.Line(sku, quantity) for sku, quantity in quantities.items()]


def fingerprint(**content: object) -> str:
    """Tells a retry from other content under the same id.

    Fingerprints are stored for good. Fields that are None are left out, so that adding an
    optional field does not change them.
    """
    if None in content.values():
        content = {name: value for name, value in content.items() if value is not None}
    return hashlib.blake2b(msgspec.json.encode(content), digest_size=12).hexdigest()


def _on_order(script: str, order_id: str, **request: object) -> Command:
    return Command(script, {"order_id": order_id, **request}, (ORDER + order_id,))


def _parcel(
    script: str,
    order_id: str,
    parcel_id: str,
    lines: Iterable[requests.Line],
    actor: str,
    content: Mapping[str, object],
) -> Command:
    """`content` is what tells a retry from another request, besides the lines."""
    quantities, operation = summed(lines), f"{script}\t{order_id}\t{parcel_id}"
    request = {
        "order_id": order_id,
        "id": parcel_id,
        "operation": operation,
        "fingerprint": fingerprint(lines=sorted(quantities.items()), **content),
        "lines": as_lines(quantities) or None,
        "actor": actor,
    }
    return Command(script, request, (ORDER + order_id, OPERATION + operation), len(quantities) or 1)


def _distinct(codes: list[str]) -> list[str]:
    return list(dict.fromkeys(codes))


def _hidden(lock_token: str | None) -> str | None:
    """Lock tokens are secrets, so neither Redis nor Postgres, nor their logs, ever see one."""
    return lock_token and hashlib.sha256(lock_token.encode()).hexdigest()
