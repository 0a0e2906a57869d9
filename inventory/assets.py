"""Where the Lua scripts and the migrations are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel holds them inside the package, and a checkout beside it.
_ROOT = _PACKAGE if (_PACKAGE / "lua").is_dir() else _PACKAGE.parent

LUA = _ROOT / "lua"
MIGRATIONS = _ROOT / "migrations"
