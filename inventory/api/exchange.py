"""One request, from its key to its answer: the only key check, error mapper and request log."""

import itertools
import logging
import re
import secrets
import time
from functools import partial
from typing import Any

import msgspec
import structlog
from litestar.types import HTTPScope, Receive, Send

from inventory.api.decoding import (
    decode_headers,
    decode_json,
    decode_parameter,
    decode_query,
    read_body,
)
from inventory.api.route import Reply, Route, Stream
from inventory.api.streaming import Streamer
from inventory.api.uploads import Upload
from inventory.contract.refusals import Refusal, Unavailable
from inventory.contract.requests import Request
from inventory.service.keyring import Caller
from inventory.service.process import Service
from inventory.telemetry import metrics

log = structlog.get_logger()

_encode = msgspec.json.Encoder().encode
_CALLERS_REQUEST_ID = re.compile(rb"[\w.:-]{1,128}")
_JSON = (b"content-type", b"application/json")
_PROBLEM = (b"content-type", b"application/problem+json")
_HEADERS_BY_STATUS = {401: [(b"www-authenticate", b"Bearer")], 503: [(b"retry-after", b"1")]}
# Saying no to a well-formed request is ordinary work.
_ORDINARY = frozenset({404, 409, 423, 429})


class Exchange:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._streamer = Streamer(service.stopping)
        self._id_prefix = secrets.token_hex(6).encode()
        self._ids = itertools.count(1)
        self._logs_all = log.is_enabled_for(logging.DEBUG)
        self._quiet_until = 0.0

    async def serve(
        self, target: Route | Refusal, scope: HTTPScope, receive: Receive, send: Send
    ) -> None:
        authorization, request_id = b"", b""
        for name, value in scope["headers"]:
            if name == b"authorization":
                authorization = value
            elif name == b"x-request-id" and _CALLERS_REQUEST_ID.fullmatch(value):
                request_id = value
        request_id = request_id or b"%b-%x" % (self._id_prefix, next(self._ids))
        started, code, stream = time.perf_counter(), "ok", None
        try:
            if isinstance(target, Refusal):
                raise target
            answer = await self._handle(target, authorization, scope, receive)
            if isinstance(answer, Reply):
                status, body = answer.status, _encode(answer.content)
                headers = [_JSON, *answer.headers]
            elif isinstance(answer, Stream):
                stream = partial(self._stream, target, answer, authorization)
                status, body = 200, b""
                headers = [(b"content-type", str(target.media_type).encode()), *answer.headers]
            else:
                status, body, headers = 200, _encode(answer), [_JSON]
        except Exception as error:
            refusal = self._refusal(error, scope, request_id)
            refusal.__traceback__ = None  # A cycle, whose collection would stall a sold-out sale.
            status, code, body = refusal.status, refusal.code, _encode(refusal.problem())
            headers = [_PROBLEM, *_HEADERS_BY_STATUS.get(status, ()), *refusal.headers]
        route = target.handler.__name__ if isinstance(target, Route) else "none"
        metrics.observe(metrics.REQUEST_SECONDS, time.perf_counter() - started, route, code)
        if self._logs_all:
            log.debug("request_answered", status=status, **_about(scope, request_id))
        headers.append((b"x-request-id", request_id))
        await send({"type": "http.response.start", "status": status, "headers": headers})
        if stream:
            await stream(scope, receive, send)
        else:
            await send({"type": "http.response.body", "body": body, "more_body": False})

    async def _stream(
        self,
        route: Route,
        stream: Stream,
        authorization: bytes,
        scope: HTTPScope,
        receive: Receive,
        send: Send,
    ) -> None:
        async def check_key() -> None:
            if route.roles:
                await self._caller(route.roles, authorization)

        await self._streamer.send(stream, check_key, scope, receive, send)

    async def _handle(
        self, route: Route, authorization: bytes, scope: HTTPScope, receive: Receive
    ) -> object:
        arguments: dict[str, Any] = {}
        if route.roles:
            caller = self._service.keyring.shown.get(authorization)
            if not caller or caller.role not in route.roles:
                caller = await self._caller(route.roles, authorization)
            arguments["caller"] = caller
        if "service" in route.types:
            arguments["service"] = self._service
        if "path_params" in scope:
            for name, raw in scope["path_params"].items():
                arguments[name] = decode_parameter(name, raw)
        if "query" in route.types:
            arguments["query"] = decode_query(route.types["query"], scope["query_string"])
        elif route.roles and scope["query_string"]:
            decode_query(Request, scope["query_string"])  # Refuses whatever is there.
        if "headers" in route.types:
            arguments["headers"] = decode_headers(route.types["headers"], scope["headers"])
        if route.decoder:
            arguments["body"] = decode_json(route.decoder, await read_body(receive))
        elif route.upload:
            arguments["upload"] = Upload(scope, receive)
        return await route.handler(**arguments)

    async def _caller(self, roles: frozenset[str], authorization: bytes) -> Caller:
        scheme, _, secret = authorization.partition(b" ")
        if scheme.lower() != b"bearer":
            raise Refusal("unauthorized")
        caller = await self._service.keyring.identify(secret.strip())
        if not caller:
            raise Refusal("unauthorized", "The key is unknown or revoked.")
        if caller.role not in roles:
            needed = " or ".join(sorted(roles))
            raise Refusal("forbidden", f"This needs the role {needed}; the key has {caller.role}.")
        return caller

    def _refusal(self, error: Exception, scope: HTTPScope, request_id: bytes) -> Refusal:
        if not isinstance(error, Refusal):
            log.exception("request_failed", **_about(scope, request_id))
            return Refusal("internal_error")
        if isinstance(error, Unavailable):
            # An outage or an overload refuses thousands a second, all for one reason.
            if (now := time.monotonic()) >= self._quiet_until:
                self._quiet_until = now + 1
                about = _about(scope, request_id)
                log.warning("request_unavailable", cause=error.cause, error=error.error, **about)
        elif error.status not in _ORDINARY:
            log.info("request_refused", code=error.code, **_about(scope, request_id))
        return error


def _about(scope: HTTPScope, request_id: bytes) -> dict[str, str]:
    path = scope["raw_path"].decode("latin-1")
    return {"request_id": request_id.decode(), "method": scope["method"], "path": path}
