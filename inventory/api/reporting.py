"""A request's id, its log lines and its metric, and the only mapping of errors to answers."""

import itertools
import logging
import re
import secrets
import time
from typing import Any

import structlog

from inventory.api.endpoint import Reply
from inventory.contract.refusals import Refusal, Unavailable
from inventory.telemetry import metrics

log = structlog.get_logger()

_CALLERS_ID = re.compile(rb"[\w.:-]{1,128}")
_ID_PREFIX, _ids = secrets.token_hex(6).encode(), itertools.count(1)
_HEADERS_BY_STATUS = {401: {"www-authenticate": "Bearer"}, 503: {"retry-after": "1"}}
_HEADERS_BY_FIELD = {"attempts_left": "x-ratelimit-remaining", "retry_after": "retry-after"}
# Saying no to a well-formed request is ordinary work.
_ORDINARY = frozenset({404, 409, 423, 429})


class Report:
    __slots__ = ("_method", "_path", "_started", "code", "request_id")

    logs_all = False
    _quiet_until = 0.0

    def __init__(self, method: str, path: bytes, callers_id: bytes | None) -> None:
        if not (callers_id and _CALLERS_ID.fullmatch(callers_id)):
            callers_id = b"%b-%x" % (_ID_PREFIX, next(_ids))
        self.request_id, self._method, self._path = callers_id, method, path
        self.code, self._started = "ok", time.perf_counter()

    @classmethod
    def follow_log_level(cls) -> None:
        """Asked once, since asking structlog takes longer than the rest of a report."""
        cls.logs_all = log.is_enabled_for(logging.DEBUG)

    def failed(self, error: Exception) -> Reply[dict[str, Any]]:
        if not isinstance(error, Refusal):
            log.error("request_failed", exc_info=error, **self._about())
            error = Refusal("internal_error")
        elif isinstance(error, Unavailable):
            # An outage or an overload refuses thousands a second, all for one reason.
            if (now := time.monotonic()) >= Report._quiet_until:
                Report._quiet_until = now + 1
                about = self._about()
                log.warning("request_unavailable", cause=error.cause, error=error.error, **about)
        elif error.status not in _ORDINARY:
            log.info("request_refused", code=error.code, **self._about())
        error.__traceback__ = None  # A cycle, whose collection would stall a sold-out sale.
        self.code, headers = error.code, dict(_HEADERS_BY_STATUS.get(error.status, ()))
        for field, header in _HEADERS_BY_FIELD.items():
            if field in error.fields:
                headers[header] = str(error.fields[field])
        return Reply(error.status, error.problem(), headers, "application/problem+json")

    def answered(self, route: str | None, status: int) -> None:
        """A route with no name, such as a page of the dashboard, would blur the API's figures."""
        if route or self.code != "ok":
            seconds = time.perf_counter() - self._started
            metrics.observe(metrics.REQUEST_SECONDS, seconds, route or "none", self.code)
        if self.logs_all:
            log.debug("request_answered", status=status, **self._about())

    def _about(self) -> dict[str, str]:
        path = self._path.decode("latin-1")
        return {"request_id": self.request_id.decode(), "method": self._method, "path": path}
