"""What a user's type checker sees."""

import subprocess
import sys

# Strict mypy reports an `ignore` that silences nothing, so each marks a mistake that is caught.
PROGRAM = """
from collections.abc import AsyncIterator, Iterator
from typing import assert_type

from inventory.client import AsyncClient, Client, HeldLock, Line, Reserve, errors
from inventory.contract.answers import Movement, Page, Reservation, Stock
from inventory.contract.events import Message

cart = [Line("TEE", 1)]

def blocking(client: Client) -> None:
    assert_type(client.reserve("1", cart, ttl_seconds=5), Reservation)
    assert_type(client.reserve_batch([Reserve("1", cart)]), list[Reservation | errors.Refused])
    assert_type(client.release("1", if_state="confirmed"), Reservation)
    assert_type(client.list_stock(low=True), Page[Stock])
    assert_type(client.iter_sku_movements("TEE"), Iterator[Movement])
    assert_type(next(client.stream_events(["stock.low"])), Message)
    assert_type(client.import_stock(b"", id="1", dry_run=True).changed, int)
    assert_type(client.export_csv(), Iterator[bytes])
    client.import_stock("stock.csv", id="1")  # type: ignore[arg-type]
    with client.hold("1", cart, customer_id="c") as held, client.locked("1") as lock:
        assert_type(held, Reservation)
        assert_type(lock, HeldLock)
    client.reserve("1")  # type: ignore[call-arg]
    client.reserve_batch(["1"])  # type: ignore[list-item]
    client.hold("1", cart, ttl=5)  # type: ignore[call-arg]
    client.confirm(1)  # type: ignore[arg-type]
    client.redeliver("erp")  # type: ignore[call-arg]
    client.release("1", if_state="paid")  # type: ignore[arg-type]

async def awaiting(client: AsyncClient) -> None:
    assert_type(await client.confirm("1"), Reservation)
    assert_type(client.iter_stock(), AsyncIterator[Stock])
    async with client.hold("1", cart) as held:
        assert_type(held, Reservation)
    client.confirm("1")  # type: ignore[unused-coroutine]
"""


def test_types_are_exact_and_mistakes_are_caught(request):
    command = [sys.executable, "-m", "mypy", "--config-file=", "--strict", "-c", PROGRAM]
    checked = subprocess.run(command, capture_output=True, text=True, cwd=request.config.rootpath)
    assert checked.returncode == 0, checked.stdout + checked.stderr
