"""Turns the files in lua/ into whole scripts, since Redis has no `require`."""

import hashlib
import re
from functools import cache
from typing import NamedTuple

from inventory.assets import LUA
from inventory.contract import limits

_REQUIRE = re.compile(r'require\("lib\.(\w+)"\)')


class Script(NamedTuple):
    source: str
    sha: str


@cache
def scripts() -> dict[str, Script]:
    return {path.stem: bundle(path.read_text()) for path in sorted(LUA.glob("*.lua"))}


def bundle(text: str) -> Script:
    shebang, body = text.split("\n", 1)
    modules: dict[str, str] = {}
    body = _link(body, modules)
    source = "\n".join([shebang, *modules.values(), body])
    return Script(source, hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest())


def _link(text: str, modules: dict[str, str]) -> str:
    """Adds what `text` requires to `modules`, dependencies first, and names each by a local."""
    for name in _REQUIRE.findall(text):
        if name not in modules:
            body = _link(_module(name), modules)
            modules[name] = f"local lib_{name} = (function()\n{body}\nend)()"
    return _REQUIRE.sub(r"lib_\1", text)


def _module(name: str) -> str:
    if name == "limits":
        bounds = (f"{key} = {value}" for key, value in vars(limits).items() if type(value) is int)
        return f"return {{ {', '.join(bounds)} }}"
    return (LUA / "lib" / f"{name}.lua").read_text()
