"""Stock as Redis holds it."""

from collections.abc import Sequence
from typing import TypeVar

import msgspec

from inventory.contract import limits
from inventory.contract.journal import Head
from inventory.contract.records import STOCK, StockReading
from inventory.engine.connection import Engine, ScriptCall

T = TypeVar("T")

_readings = msgspec.json.Decoder(list[StockReading | None])
_quantities = msgspec.json.Decoder(list[int | None])


async def stock(engine: Engine, head: Head, skus: Sequence[str]) -> dict[str, StockReading]:
    return await _read(engine, head, {"view": "stock"}, skus, _readings)


async def offers(
    engine: Engine, head: Head, skus: Sequence[str], locations: Sequence[str] | None
) -> dict[str, int | None]:
    """What a reservation could take of each SKU. None means any number."""
    found = await _read(engine, head, {"view": "offer", "locations": locations}, skus, _quantities)
    return {sku: None if units < 0 else units for sku, units in found.items()}


async def _read(
    engine: Engine,
    head: Head,
    call: dict[str, object],
    skus: Sequence[str],
    decoder: msgspec.json.Decoder[list[T | None]],
) -> dict[str, T]:
    """Leaves out SKUs that are not loaded, and all of them when Redis is behind `head`."""
    chunks = [skus[at : at + limits.READ_SKUS] for at in range(0, len(skus), limits.READ_SKUS)]
    calls = [
        ScriptCall("read", head, (msgspec.json.encode({**call, "names": names}),))
        for names in ([STOCK + sku for sku in chunk] for chunk in chunks)
    ]
    return {
        sku: value
        for chunk, reply in zip(chunks, await engine.run(calls), strict=True)
        if reply
        for sku, value in zip(chunk, decoder.decode(reply), strict=True)
        if value is not None
    }
