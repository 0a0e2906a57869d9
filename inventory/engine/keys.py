"""Redis key names. A store's keys share one hash tag, so no script crosses cluster slots."""

from inventory.contract.journal import Head

LAYOUT = 2
"""Raise this when what the keys hold changes. Workers then find none, and start a generation."""


def state(head: Head) -> str:
    return f"{_prefix(head)}:{head.generation}:state"


def journal(head: Head) -> str:
    return f"{_prefix(head)}:{head.generation}:journal"


def attempts(head: Head, customer_id: str) -> str:
    """Outside the generation, so that a change of generation resets no rate limit."""
    return f"{_prefix(head)}:attempts:{customer_id}"


def never_set(channel: str) -> str:
    """In the channel's slot. Removing it is a write that changes nothing."""
    return f"inventory:{LAYOUT}:{{{channel}}}"


def _prefix(head: Head) -> str:
    return f"inventory:{LAYOUT}:{{{head.store_id}}}"
