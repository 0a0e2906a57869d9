"""The only check of an API key."""

from typing import Any

from litestar.connection import ASGIConnection
from litestar.types import Guard

from inventory.contract.refusals import Refusal
from inventory.service.keyring import Caller, Keyring


def known(keyring: Keyring, roles: frozenset[str], authorization: bytes) -> Caller | None:
    """The caller, if its key has been seen before, still stands and has one of the roles."""
    caller = keyring.shown.get(authorization)
    return caller if caller and caller.role in roles else None


def requires(roles: frozenset[str]) -> Guard:
    """A guard, so it runs before the body is read. It leaves the `Caller` in `request.user`."""

    async def guard(connection: ASGIConnection[Any, Any, Any, Any], _: object) -> None:
        keyring: Keyring = connection.app.state["service"].keyring
        given = dict(connection.scope["headers"]).get(b"authorization", b"")
        connection.scope["user"] = known(keyring, roles, given) or await _ask(keyring, roles, given)

    return guard


async def _ask(keyring: Keyring, roles: frozenset[str], authorization: bytes) -> Caller:
    scheme, _, secret = authorization.partition(b" ")
    if scheme.lower() != b"bearer":
        raise Refusal("unauthorized")
    caller = await keyring.identify(secret.strip())
    if not caller:
        raise Refusal("unauthorized", "The key is unknown or revoked.")
    if caller.role not in roles:
        needed = " or ".join(sorted(roles))
        raise Refusal("forbidden", f"This needs the role {needed}; the key has {caller.role}.")
    return caller
