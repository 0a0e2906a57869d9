"""Turns what callers send into requests for the scripts in lua/."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from inventory.contract import requests
from inventory.contract.records import OPERATION, ORDER, STOCK, STORE


class Command(msgspec.Struct, gc=False):
    script: str
    request: dict[str, Any]
    recall: Sequence[str]
    """The records that it is known to need. The script asks for any others."""
    lines: int = 1


def reserve(body: requests.Reserve, actor: str) -> Command:
    quantities = _summed(body.lines)
    content = _fingerprint(
        lines=sorted(quantities.items()),
        ttl_seconds=body.ttl_seconds,
        customer_id=body.customer_id,
        confirm=body.confirm or None,
    )
    request = {
        "order_id": body.order_id,
        "lines": _lines(quantities),
        "ttl_ms": body.ttl_seconds * 1000,
        "customer_id": body.customer_id,
        "confirm": body.confirm,
        "fingerprint": content,
        "actor": actor,
    }
    return Command("reserve", request, (ORDER + body.order_id,), len(quantities))


def confirm(order_id: str, body: requests.Confirm, actor: str) -> Command:
    return _on_order("confirm", order_id, expected_version=body.expected_version, actor=actor)


def extend(order_id: str, body: requests.Extend, actor: str) -> Command:
    return _on_order("extend", order_id, ttl_ms=body.ttl_seconds * 1000, actor=actor)


def release(order_id: str, body: requests.Release, actor: str) -> Command:
    return _on_order(
        "compensate",
        order_id,
        expire=False,
        if_state=body.if_state,
        lock_token=_hidden(body.lock_token),
        actor=actor,
    )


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
    quantities = _summed(body.lines or ())
    operation = f"fulfil\t{order_id}\t{body.id}"
    request = {
        "order_id": order_id,
        "id": body.id,
        "operation": operation,
        # Without the lock token: a retry may come under a new lease.
        "fingerprint": _fingerprint(lines=sorted(quantities.items())),
        "lines": _lines(quantities) or None,
        "lock_token": _hidden(body.lock_token),
        "actor": actor,
    }
    return Command("fulfil", request, (ORDER + order_id, OPERATION + operation))


def restock(body: requests.Restock, actor: str) -> Command:
    quantities: dict[tuple[str, str], int] = {}
    for line in body.lines:
        level = line.sku, line.location
        quantities[level] = quantities.get(level, 0) + line.quantity
    operation = f"restock\t{body.id}"
    request = {
        "id": body.id,
        "operation": operation,
        "fingerprint": _fingerprint(lines=sorted(quantities.items()), reason=body.reason),
        "lines": [
            {"sku": sku, "location": location, "quantity": quantity}
            for (sku, location), quantity in quantities.items()
        ],
        "reason": body.reason,
        "actor": actor,
    }
    recall = [OPERATION + operation, STORE, *(STOCK + sku for sku, _ in quantities)]
    return Command("restock", request, recall, len(quantities))


def load(skus: Sequence[str]) -> Command:
    request = {"lines": [{"sku": sku} for sku in skus]}
    return Command("load", request, [STORE, *(STOCK + sku for sku in skus)], len(skus))


def _on_order(script: str, order_id: str, **request: object) -> Command:
    return Command(script, {"order_id": order_id, **request}, (ORDER + order_id,))


def _summed(lines: Iterable[requests.Line]) -> dict[str, int]:
    quantities: dict[str, int] = {}
    for line in lines:
        quantities[line.sku] = quantities.get(line.sku, 0) + line.quantity
    return quantities


def _lines(quantities: dict[str, int]) -> list[requests.Line]:
    return [requests.Line(sku, quantity) for sku, quantity in quantities.items()]


def _fingerprint(**content: object) -> str:
    """Tells a retry from other content under the same id.

    Fingerprints are stored for good. Fields that are None are left out, so that adding an
    optional field does not change them.
    """
    given = {name: value for name, value in content.items() if value is not None}
    return hashlib.blake2b(msgspec.json.encode(given), digest_size=12).hexdigest()


def _hidden(lock_token: str | None) -> str | None:
    """Lock tokens are secrets, so neither Redis nor Postgres, nor their logs, ever see one."""
    return lock_token and hashlib.sha256(lock_token.encode()).hexdigest()
