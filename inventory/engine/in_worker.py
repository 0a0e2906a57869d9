"""Runs the scripts' rules in this process, so that reads and previews do not need Redis."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import msgspec
from lupa.lua51 import LuaRuntime

from inventory.assets import LUA
from inventory.contract.plans import ChunkResult, Remark
from inventory.engine.scripts import with_modules

Records = dict[str, Any]
"""By name: the store's, and those of the SKUs that are asked about and of their parts."""


def figures(records: Records, skus: Sequence[str]) -> list[tuple[int | None, dict[str, int]]]:
    """What is available of each SKU, and at each of its levels."""
    found = _read(view="stock", skus=skus, records=records)
    return [(each["available"], dict(each["at"].items())) for each in found]


def offers(
    records: Records, skus: Sequence[str], locations: Sequence[str] | None
) -> list[int | None]:
    """What a reservation could take of each SKU. None means any number."""
    found = _read(view="offer", skus=skus, locations=locations, records=records)
    return [None if units < 0 else units for units in found]


def foretold(request: object, records: Records, now_ms: int) -> ChunkResult:
    """What a chunk of an import would do."""
    found = _run("preview", request=msgspec.to_builtins(request), records=records, now_ms=now_ms)
    remarks = [Remark(**dict(each.items())) for each in (found["remarks"] or {}).values()]
    return ChunkResult(list(found["before"].values()), list(found["after"].values()), remarks)


def _read(**call: object) -> list[Any]:
    return list(_run("read", **call).values())


def _run(name: str, **call: object) -> Any:
    lua, script = _compiled(name)
    return script(lua.table_from(call, recursive=True))


@cache
def _compiled(name: str) -> tuple[Any, Any]:
    lua = LuaRuntime(unpack_returned_tuples=False)
    lua.execute("cjson = {}")  # Modules that write take their encoder from it as they load.
    return lua, lua.compile(with_modules((LUA / "worker" / f"{name}.lua").read_text()))
