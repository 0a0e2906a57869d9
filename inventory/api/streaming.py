"""Litestar's stream, which also ends when its key is revoked or the process stops."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial
from typing import Any

from litestar import response
from litestar.types import Receive, Scope, Send

from inventory.api.bodies import AnyRequest
from inventory.contract import events, limits
from inventory.contract.refusals import Refusal
from inventory.tasks import cancel

_KEY_CHECK_SECONDS = 2.0


class Stream(response.Stream):
    """The status goes first, so a handler refuses before it gives one of these."""

    def __init__(self, chunks: AsyncGenerator[bytes, None], headers: dict[str, str]) -> None:
        super().__init__(chunks, headers={"cache-control": "no-store", **headers})
        self._chunks = chunks

    def to_asgi_response(self, *args: Any, **kwargs: Any) -> Any:
        return partial(self._send, super().to_asgi_response(*args, **kwargs))

    async def _send(self, stream: Any, scope: Scope, receive: Receive, send: Send) -> None:
        request = AnyRequest(scope)
        sending = asyncio.create_task(stream(scope, receive, send))
        tasks = [sending, asyncio.create_task(_until_refused(request))]
        # A file is given time to finish when the process stops. Events would never finish.
        if endless := request.route_handler.media_type == events.STREAM:
            tasks.append(asyncio.create_task(request.app.state["service"].stopping.wait()))
        async with aclosing(self._chunks):  # Litestar leaves it open when the caller goes.
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            finally:
                await cancel(tasks)
        if sending not in done and (hang_up := scope["state"].get("hang_up")):
            asyncio.get_running_loop().call_later(limits.LAST_WORDS_SECONDS, hang_up)
        for failure in [task.exception() for task in done]:
            # Raising drops the connection, so that a part of a file cannot pass for the whole.
            if failure and not (endless and isinstance(failure, Refusal)):
                raise failure
        if sending not in done:
            await send({"type": "http.response.body", "body": b"", "more_body": False})


async def _until_refused(request: AnyRequest) -> None:
    while True:
        await asyncio.sleep(_KEY_CHECK_SECONDS)
        await request.route_handler.authorize_connection(request)
