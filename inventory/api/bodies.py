"""Litestar reads a body, up to its route's `request_max_body_size`. This says why it could not."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from tempfile import TemporaryFile
from typing import IO, Any

from litestar import Request
from litestar.exceptions.http_exceptions import InternalServerException, RequestEntityTooLarge

from inventory.contract.refusals import Refusal, invalid

AnyRequest = Request[Any, Any, Any]
Upload = AbstractAsyncContextManager[IO[bytes]]


async def read_body(request: AnyRequest) -> bytes:
    with _explained(request, "body"):
        return await request.body()


@asynccontextmanager
async def saved(request: AnyRequest) -> AsyncIterator[IO[bytes]]:
    """The body in a file with no name, so that not even a killed worker leaves it behind."""
    if request.content_type[0].startswith("multipart/"):
        raise invalid("body", "send the file itself, not a form (with curl, --data-binary)")
    with TemporaryFile() as file:
        with _explained(request, "file"):
            async for chunk in request.stream():
                await asyncio.to_thread(file.write, chunk)
        yield file


@contextmanager
def _explained(request: AnyRequest, what: str) -> Iterator[None]:
    try:
        yield
    except RequestEntityTooLarge:
        most = (request.route_handler.resolve_request_max_body_size() or 0) / 2**20
        raise Refusal("too_large", f"The {what} is over {most:.3g} MiB. Split it.") from None
    except InternalServerException:  # How Litestar says that the caller has left.
        raise invalid("body", f"the connection closed before the {what} ended") from None
