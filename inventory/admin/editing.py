"""Saves the fields that somebody edited, unless somebody else has changed one of them too."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from msgspec import Struct

from inventory.admin import forms
from inventory.admin.routing import PageRequest
from inventory.contract.refusals import Refusal
from inventory.writes.commands import Command

T = TypeVar("T", bound=Struct)


async def save(
    request: PageRequest,
    wanted: T,
    read: Callable[[], Awaitable[object]],
    command: Callable[[T], Command],
) -> None:
    """`wanted` is the whole form, and `read` gives what is stored now."""

    async def attempt() -> None:
        present = await read()
        edited = forms.edits(forms.seen(request.sent), wanted, present)
        expected = {name: getattr(present, name) for name in edited}
        body = forms.checked(type(wanted), edited | {"expected": expected})
        await request.store.submit(command(body))

    try:
        await attempt()
    except Refusal as refusal:
        if "stale" not in refusal.fields:
            raise
        # Another edit came in between. It may have been this very form, sent twice.
        await attempt()
