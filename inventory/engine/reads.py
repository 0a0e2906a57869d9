"""Stock as Redis holds it."""

from collections.abc import Sequence
from typing import TypeVar

import msgspec

from inventory.contract.journal import Head
from inventory.contract.records import STOCK, StockReading
from inventory.engine.connection import Engine, ScriptCall

T = TypeVar("T")

# Not strict, since a figure of over 14 digits comes as text.
_readings = msgspec.json.Decoder(list[StockReading | None], strict=False)
_quantities = msgspec.json.Decoder(list[int | None])


async def stock(engine: Engine, head: Head, skus: Sequence[str]) -> list[StockReading | None]:
    return await _read(engine, head, {"view": "stock"}, skus, _readings)


async def offers(
    engine: Engine, head: Head, skus: Sequence[str], locations: Sequence[str] | None
) -> list[int | None]:
    """What a reservation could take of each SKU, with -1 for any number."""
    return await _read(engine, head, {"view": "offer", "locations": locations}, skus, _quantities)


async def _read(
    engine: Engine,
    head: Head,
    call: dict[str, object],
    skus: Sequence[str],
    decoder: msgspec.json.Decoder[list[T | None]],
) -> list[T | None]:
    """Answers for the first of up to READ_SKUS, with None for one that is not loaded.

    It answers for none when Redis is behind `head`.
    """
    request = msgspec.json.encode({**call, "names": [STOCK + sku for sku in skus]})
    [reply] = await engine.run([ScriptCall("read", head, (request,))])
    return decoder.decode(reply) if reply else []
