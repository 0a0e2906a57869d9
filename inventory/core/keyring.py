"""Who a key belongs to. Known keys cost no round trip, and stay valid while Postgres is away."""

from collections.abc import Callable

from msgspec import Struct

from inventory.core.store import Store
from inventory.ledger import keys
from inventory.ledger.connection import Ledger


class Caller(Struct):
    store: Store
    role: str
    actor: str
    """What the caller's movements are signed with: the key's id."""


class Keyring:
    def __init__(self, ledger: Ledger, store: Callable[[int], Store]) -> None:
        self._ledger = ledger
        self._store = store
        self._callers: dict[bytes, Caller] = {}

    async def identify(self, secret: bytes) -> Caller | None:
        digest = keys.digest(secret)
        if digest not in self._callers:
            key = (await keys.valid(self._ledger, [digest])).get(digest)
            if not key:
                return None
            self._callers[digest] = Caller(self._store(key.store_id), key.role, key.id)
        return self._callers[digest]

    async def drop_revoked(self) -> None:
        if known := list(self._callers):
            for digest in known - (await keys.valid(self._ledger, known)).keys():
                self._callers.pop(digest, None)
