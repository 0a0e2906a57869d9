"""Turns the files in lua/ into whole scripts, since Redis has no `require`."""

import hashlib
import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from inventory.assets import LUA
from inventory.contract import limits
from inventory.contract.journal import ROWS

_REQUIRE = re.compile(r'require\("lib\.([\w.]+)"\)')
# Nothing outlives a call, so each call runs again the modules that it reaches.
_LOADER = """
local loaders, modules = {}, {}
local function require(name)
  modules[name] = modules[name] or loaders[name]()
  return modules[name]
end
"""


class Script(NamedTuple):
    source: str
    sha: str


@cache
def scripts() -> dict[str, Script]:
    return {path.stem: bundle(path.read_text()) for path in sorted(LUA.glob("*.lua"))}


def bundle(text: str) -> Script:
    shebang, body = text.split("\n", 1)
    source = f"{shebang}\n{with_modules(body)}"
    return Script(source, hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest())


def with_modules(body: str) -> str:
    """Lua that needs no other file. `lib.limits` and `lib.rows` are made from the contract."""
    modules = {"limits": "", "rows": _rows()}
    _gather(body, modules)
    modules["limits"] = _limits("".join([body, *modules.values()]))
    loaders = (f'loaders["lib.{name}"] = function()\n{each}\nend' for name, each in modules.items())
    return "\n".join([_LOADER, *loaders, body])


def _gather(text: str, modules: dict[str, str]) -> None:
    for name in _REQUIRE.findall(text):
        if name not in modules:
            modules[name] = LUA.joinpath("lib", *name.split(".")).with_suffix(".lua").read_text()
            _gather(modules[name], modules)


def _rows() -> str:
    """Each row's width, and each of its cells' places."""
    layouts = {
        section: {"width": len(cells)} | {cell: at for at, cell in enumerate(cells, 1)}
        for section, cells in ROWS.items()
    }
    return "return " + _table({section: _table(places) for section, places in layouts.items()})


def _limits(text: str) -> str:
    names = sorted(set(re.findall(r"\blimits\.([A-Z_]+)", text)))
    return "return " + _table({name: getattr(limits, name) for name in names})


def _table(fields: Mapping[str, object]) -> str:
    return "{" + ", ".join(f"{name} = {value}" for name, value in fields.items()) + "}"
