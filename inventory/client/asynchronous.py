"""The client for asyncio."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Collection
from contextlib import aclosing, asynccontextmanager, suppress

import httpx

from inventory.client import errors
from inventory.client.connection import Awaiting
from inventory.client.following import RECONNECT_SECONDS, Following
from inventory.client.holding import HeldLock, ending_hold_after
from inventory.client.methods import Methods, taking
from inventory.client.preparing import call
from inventory.contract.answers import Reservation
from inventory.contract.events import EventType, Message
from inventory.contract.requests import Reserve


class AsyncClient(Methods, Awaiting):
    """`Client`, with each call awaited. Tasks may share one."""

    @taking(Reserve)
    @asynccontextmanager
    async def hold(self, order: Reserve) -> AsyncIterator[Reservation]:
        """As `Client.hold`. Cancellation counts as failure."""
        try:
            reservation = await self._send(call(Methods.reserve, order))
        except errors.ReservationExpired:
            reservation = await self.extend(order.order_id, order.ttl_seconds)
        try:
            yield reservation
        except BaseException as error:
            with ending_hold_after(error):
                await self.expire(order.order_id)
            raise

    @asynccontextmanager
    async def locked(self, order_id: str, *, ttl_seconds: int = 30) -> AsyncIterator[HeldLock]:
        """As `Client.locked`. A task renews it, so the block must leave the event loop free."""
        lock = HeldLock(ttl_seconds)

        async def renew() -> None:
            while True:
                await asyncio.sleep(lock._until_renewal())
                with lock._renewing():
                    await self.extend_lock(order_id, lock.token, ttl_seconds)

        lock.fence = (await self.lock(order_id, lock.token, ttl_seconds)).fence
        renewer = asyncio.create_task(renew())
        try:
            yield lock
            lock.check()
        finally:
            renewer.cancel()
            await asyncio.wait([renewer])
            with suppress(errors.InventoryError):
                await self.release_lock(order_id, lock.token)

    async def stream_events(  # type: ignore[override]
        self, types: Collection[EventType] | None = None, after: str | None = None
    ) -> AsyncGenerator[Message, None]:
        """As `Client.stream_events`."""
        following = Following(types, after, self._retries)
        while True:
            response = await self._open(following.call(), following.attempts, stream=True)
            async with aclosing(response):
                with suppress(httpx.RequestError):
                    following.connected(response)
                    async for chunk in response.aiter_bytes():
                        for message in following.read(chunk):
                            yield message
            await asyncio.sleep(RECONNECT_SECONDS)
