"""The write path's second step: one script call for each kind of request."""

import os
from collections.abc import Sequence
from typing import Any, Literal

import msgspec
from redis.exceptions import RedisError

from inventory.contract.journal import Entry, Recall
from inventory.contract.records import Outcome
from inventory.engine import keys
from inventory.engine.connection import Engine, ScriptCall

_outcomes = msgspec.json.Decoder(list[Outcome], strict=False)  # A figure may come as text.


class Decision(msgspec.Struct):
    """One call's reply. lua/lib/journal/batch.lua explains all the statuses but the last.

    `not_run` means that Redis answered with an error of its own, such as for want of memory.
    """

    status: Literal[
        "decided", "missing", "backlog", "below_floor", "disagree", "crashed", "not_run"
    ]
    payload: bytes
    token: str
    """What the ledger must hold for this call to count: the token that it ended on."""
    entries: list[Entry]
    wrote: bool = False
    """The last of the entries is this call's own."""

    def outcomes(self) -> list[Outcome]:
        return _outcomes.decode(self.payload)

    def missing(self) -> list[str]:
        return msgspec.json.decode(self.payload, type=list[str])


async def decide(
    engine: Engine, recall: Recall, requests: Sequence[tuple[str, Sequence[dict[str, Any]]]]
) -> list[Decision]:
    """`requests` pairs each script with its requests."""
    tokens = [os.urandom(12).hex() for _ in requests]
    calls = [
        ScriptCall(
            script,
            recall.head,
            (recall.now_ms, token, recall.records, msgspec.json.encode(batch)),
            [
                keys.attempts(recall.head, each["customer_id"])
                for each in batch
                if "attempt" in each
            ],
        )
        for (script, batch), token in zip(requests, tokens, strict=True)
    ]
    replies = await engine.attempt(calls)
    return [_decision(reply, token) for reply, token in zip(replies, tokens, strict=True)]


def parse_entries(entries: list[Any]) -> list[Entry]:
    return [
        Entry(int(entry_id[:-2]), fields[1].decode(), fields[3].decode(), *fields[5:14:2])
        for entry_id, fields in entries
    ]


def _decision(reply: Any, own_token: str) -> Decision:
    if isinstance(reply, RedisError):
        return Decision("not_run", str(reply).encode(), "", [])
    status, payload, token, entries = reply
    if isinstance(payload, list):
        payload = b"[%b]" % b",".join(payload)
    ended_on = token.decode()
    wrote = ended_on == own_token and status == b"decided"
    return Decision(status.decode(), payload, ended_on, parse_entries(entries), wrote)
