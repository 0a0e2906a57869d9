"""Turns the files in lua/ into whole scripts, since Redis has no `require`."""

import hashlib
import re
from functools import cache
from typing import NamedTuple

from inventory.assets import LUA
from inventory.contract import limits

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
    modules: dict[str, str] = {}
    _gather(body, modules)
    modules["limits"] = _limits("".join([body, *modules.values()]))
    loaders = (f'loaders["lib.{name}"] = function()\n{each}\nend' for name, each in modules.items())
    source = "\n".join([shebang, _LOADER, *loaders, body])
    return Script(source, hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest())


def _gather(text: str, modules: dict[str, str]) -> None:
    for name in _REQUIRE.findall(text):
        if name not in modules and name != "limits":
            modules[name] = LUA.joinpath("lib", *name.split(".")).with_suffix(".lua").read_text()
            _gather(modules[name], modules)


def _limits(text: str) -> str:
    names = sorted(set(re.findall(r"\blimits\.([A-Z_]+)", text)))
    return "return {" + ", ".join(f"{name} = {getattr(limits, name)}" for name in names) + "}"
