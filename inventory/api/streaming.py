"""Litestar's stream, which also ends when its key is revoked or the process stops."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial
from typing import Any, Self

from litestar import Request, response
from litestar.types import Receive, Scope, Send

from inventory.api.access import identify
from inventory.contract import events, limits
from inventory.contract.declaring import AnyOperation
from inventory.contract.refusals import Refusal
from inventory.tasks import cancel

_KEY_CHECK_SECONDS = 2.0


class Stream(response.Stream):
    """The status goes first, so a handler refuses before it gives one of these."""

    def __init__(self, chunks: AsyncGenerator[bytes, None], headers: dict[str, str]) -> None:
        super().__init__(chunks, headers={"cache-control": "no-store", **headers})
        self._chunks = chunks

    def checking(self, request: Request[Any, Any, Any], operation: AnyOperation) -> Self:
        self.media_type = operation.media_type
        self._check_key = partial(identify, request, operation.roles or frozenset())
        # A file is given time to finish when the process stops. Events would never finish.
        self._endless = operation.media_type == events.STREAM
        self._stopping = request.app.state["service"].stopping if self._endless else asyncio.Event()
        return self

    def to_asgi_response(self, *args: Any, **kwargs: Any) -> Any:
        return partial(self._send, super().to_asgi_response(*args, **kwargs))

    async def _send(self, stream: Any, scope: Scope, receive: Receive, send: Send) -> None:
        sending = asyncio.create_task(stream(scope, receive, send))
        tasks = [sending, *map(asyncio.create_task, (self._until_refused(), self._stopping.wait()))]
        async with aclosing(self._chunks):  # Litestar leaves it open when the caller goes.
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            finally:
                await cancel(tasks)
        if sending not in done and (hang_up := scope["state"].get("hang_up")):
            asyncio.get_running_loop().call_later(limits.LAST_WORDS_SECONDS, hang_up)
        for failure in [task.exception() for task in done]:
            # Raising drops the connection, so that a part of a file cannot pass for the whole.
            if failure and not (self._endless and isinstance(failure, Refusal)):
                raise failure
        if sending not in done:
            await send({"type": "http.response.body", "body": b"", "more_body": False})

    async def _until_refused(self) -> None:
        while True:
            await asyncio.sleep(_KEY_CHECK_SECONDS)
            await self._check_key()
