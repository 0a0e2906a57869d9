"""Who a key belongs to. Known keys cost no round trip, and stay valid while Postgres is away."""

import asyncio
from collections.abc import Callable

from msgspec import Struct

from inventory.contract import limits
from inventory.contract.refusals import Unavailable
from inventory.ledger.access import keys
from inventory.ledger.database.connection import Ledger
from inventory.service.store import Store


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
        self.shown: dict[bytes, Caller] = {}
        """By `Bearer KEY`, so that a request with a known key costs one lookup and no digest."""
        self._unchecked: set[bytes] = set()
        self._turn = asyncio.Lock()
        self._next: asyncio.Task[Unavailable | None] | None = None

    async def identify(self, secret: bytes) -> Caller | None:
        digest = keys.digest(secret)
        if digest not in self._callers:
            await self._look_up(digest)
        if caller := self._callers.get(digest):
            self.shown[b"Bearer " + secret] = caller
        return caller

    async def drop_revoked(self) -> None:
        if known := list(self._callers):
            for digest in known - (await keys.valid(self._ledger.urgent, known)).keys():
                self._callers.pop(digest, None)
                self.shown.clear()

    async def _look_up(self, digest: bytes) -> None:
        """Joins the next query, so that a flood of wrong keys takes only one connection."""
        self._unchecked.add(digest)
        self._next = self._next or asyncio.create_task(self._check())
        try:
            async with asyncio.timeout(limits.DEADLINE_SECONDS):
                failure = await asyncio.shield(self._next)
        except TimeoutError as error:
            raise Unavailable("Postgres is unavailable", error) from error
        if failure:
            raise failure.with_traceback(None)

    async def _check(self) -> Unavailable | None:
        async with self._turn:
            # A key that comes from now on may be newer than this query's snapshot.
            digests, self._unchecked, self._next = self._unchecked, set(), None
            try:
                found = await keys.valid(self._ledger.urgent, digests)
            except Unavailable as failure:  # Those who asked may all have left.
                return failure
        for digest, key in found.items():
            self._callers[digest] = Caller(self._store(key.store_id), key.role, key.id)
        return None
