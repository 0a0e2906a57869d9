"""Runs the scripts' rules in this process, so that reads and previews do not need Redis."""

import asyncio
from collections.abc import Sequence
from functools import cache
from typing import Any

import msgspec
from lupa.lua51 import LuaRuntime

from inventory.assets import LUA
from inventory.contract import limits
from inventory.contract.plans import ChunkResult, Remark
from inventory.engine.scripts import with_modules

Records = dict[str, Any]
"""By name: the store's, and those of the SKUs that are asked about and of their parts."""

# Between the parts of a large read. With no pause, another request would take one step for each.
_PAUSE_SECONDS = 0.001
_LEVELS_AS_A_LINE = 10


async def figures(records: Records, skus: Sequence[str]) -> list[dict[str, Any]]:
    """Each SKU's `available`, and in `at` that of each of its levels."""
    found = await _read(records, "stock", skus, None)
    return [{"available": each["available"], "at": dict(each["at"].items())} for each in found]


async def offers(
    records: Records, skus: Sequence[str], locations: Sequence[str] | None
) -> list[int | None]:
    """What a reservation could take of each SKU. None means any number."""
    found = await _read(records, "offer", skus, locations)
    return [None if units < 0 else units for units in found]


def foretold(request: object, records: Records, now_ms: int) -> ChunkResult:
    """What a chunk of an import would do."""
    lua, script = _compiled("preview")
    call = {"request": msgspec.to_builtins(request), "records": records, "now_ms": now_ms}
    found = script(lua.table_from(call, recursive=True))
    remarks = [Remark(**dict(each.items())) for each in (found["remarks"] or {}).values()]
    return ChunkResult(list(found["before"].values()), list(found["after"].values()), remarks)


async def _read(
    records: Records, view: str, skus: Sequence[str], locations: Sequence[str] | None
) -> list[Any]:
    lua, script = _compiled("read")
    by_name, work = lua.table(), 0.0
    for name, record in records.items():
        by_name[name] = lua.table_from(record, recursive=True)
        work += 1 + len(record.get("levels", ())) / _LEVELS_AS_A_LINE
        if work > limits.WORKER_WORK:
            work = await asyncio.sleep(_PAUSE_SECONDS, 0.0)
    read = script(by_name)
    names, sources = lua.table_from(skus), locations and lua.table_from(locations)
    found: list[Any] = []
    while len(found) < len(skus):
        await asyncio.sleep(_PAUSE_SECONDS if found else 0)
        found += read(view, names, len(found) + 1, sources).values()
    return found


@cache
def _compiled(name: str) -> tuple[Any, Any]:
    lua = LuaRuntime(unpack_returned_tuples=False)
    lua.execute("cjson = {}")  # Modules that write take their encoder from it as they load.
    return lua, lua.compile(with_modules((LUA / "worker" / f"{name}.lua").read_text()))
