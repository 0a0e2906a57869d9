"""The blocking client."""

import threading
import time
from collections.abc import Collection, Generator, Iterator
from contextlib import closing, contextmanager, suppress

import httpx

from inventory.client import errors
from inventory.client.connection import Blocking
from inventory.client.following import RECONNECT_SECONDS, Following
from inventory.client.holding import HeldLock, ending_hold_after
from inventory.client.methods import Methods, taking
from inventory.client.preparing import call
from inventory.contract.answers import Reservation
from inventory.contract.events import EventType, Message
from inventory.contract.requests import Reserve


class Client(Methods, Blocking):
    """Calls the key's store. Threads may share one."""

    @taking(Reserve)
    @contextmanager
    def hold(self, order: Reserve) -> Iterator[Reservation]:
        """Reserves, and ends the hold if the block fails. Another `hold` takes it up again."""
        try:
            reservation = self._send(call(Methods.reserve, order))
        except errors.ReservationExpired:
            reservation = self.extend(order.order_id, order.ttl_seconds)
        try:
            yield reservation
        except BaseException as error:
            with ending_hold_after(error):
                self.expire(order.order_id)
            raise

    @contextmanager
    def locked(self, order_id: str, *, ttl_seconds: int = 30) -> Iterator[HeldLock]:
        """Holds an order's lock and renews it. Raises `LockLost` at the end if it lapsed."""
        lock, ended = HeldLock(ttl_seconds), threading.Event()

        def renew() -> None:
            while not ended.wait(lock._until_renewal()):
                with lock._renewing():
                    self.extend_lock(order_id, lock.token, ttl_seconds)

        lock.fence = self.lock(order_id, lock.token, ttl_seconds).fence
        renewer = threading.Thread(target=renew, daemon=True)
        renewer.start()
        try:
            yield lock
            lock.check()
        finally:
            ended.set()
            renewer.join()
            with suppress(errors.InventoryError):  # The lease then runs out by itself.
                self.release_lock(order_id, lock.token)

    def stream_events(  # type: ignore[override]
        self, types: Collection[EventType] | None = None, after: str | None = None
    ) -> Generator[Message, None, None]:
        """Events after an id, or else from now, in order and without end, across reconnects."""
        following = Following(types, after, self._retries)
        while True:
            response = self._open(following.call(), following.attempts, stream=True)
            with closing(response), suppress(httpx.RequestError):
                following.connected(response)
                for chunk in response.iter_bytes():
                    yield from following.read(chunk)
            time.sleep(RECONNECT_SECONDS)
