"""The typed HTTP client, blocking and async. It loads no server library."""

from inventory.client import errors
from inventory.client.asynchronous import AsyncClient
from inventory.client.blocking import Client
from inventory.client.holding import HeldLock
from inventory.contract.requests import AdjustLine, CountLine, Line, Reserve, RestockLine

__all__ = [
    "AdjustLine",
    "AsyncClient",
    "Client",
    "CountLine",
    "HeldLock",
    "Line",
    "Reserve",
    "RestockLine",
    "errors",
]
