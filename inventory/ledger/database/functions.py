"""Today's SQL functions, which are the files in inventory/ledger/functions/.

They hold no data, so they are no part of a revision: they are replaced whenever they differ.
"""

import hashlib
import re
from functools import cache
from pathlib import Path

from sqlalchemy import Connection, func, select

from inventory.contract import limits
from inventory.contract.journal import ROWS

_FOLDER = Path(__file__).parent.parent / "functions"
# In those files `{{levels.sku}}` is that cell of the row which starts at `cell[i]`, and
# `{{levels}}` is the number of cells in a row. A name in capitals is one of the limits.
# `{digest}` is the digest of them all.
_CELL = re.compile(r"\{\{(\w+)(?:\.(\w+))?\}\}")
_DROP_ALL = """
DO $$ BEGIN
  EXECUTE (SELECT 'DROP FUNCTION ' || string_agg(oid::regprocedure::text, ', ')
           FROM pg_proc WHERE pronamespace = 'inventory'::regnamespace);
END $$;
"""


def are_current(connection: Connection) -> bool:
    comment = func.obj_description(func.to_regproc("inventory.recall"), "pg_proc")
    return bool(connection.scalar(select(comment)) == digest())


def replacement() -> str:
    """The statements that replace whatever functions the database has."""
    source = _source().replace("{digest}", digest())
    return f"{_DROP_ALL}{source}\nCOMMENT ON FUNCTION inventory.recall IS '{digest()}';"


def digest() -> str:
    return hashlib.sha256(_source().encode()).hexdigest()[:16]


@cache
def _source() -> str:
    return _CELL.sub(_cell, "\n".join(path.read_text() for path in sorted(_FOLDER.glob("*.sql"))))


def _cell(named: re.Match[str]) -> str:
    if named[1].isupper():
        return str(getattr(limits, named[1]))
    layout = ROWS[named[1]]
    return f"cell[i + {layout.index(named[2])}]" if named[2] else str(len(layout))
