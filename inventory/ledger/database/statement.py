"""Statements that run too often to go through SQLAlchemy, which costs more than most of them do."""

from typing import Any

import asyncpg
from sqlalchemy import ClauseElement
from sqlalchemy.dialects.postgresql.asyncpg import dialect
from sqlalchemy.sql.compiler import SQLCompiler

_DIALECT = dialect()  # type: ignore[no-untyped-call]


class Statement:
    """Built with SQLAlchemy once. Its named parameters are given to `Ledger.fetch`."""

    def __init__(self, built: ClauseElement) -> None:
        compiled = built.compile(dialect=_DIALECT)
        assert isinstance(compiled, SQLCompiler)
        open_names = {name: None for name, bound in compiled.binds.items() if bound.required}
        expanded = compiled.construct_expanded_state(open_names)
        self.sql = expanded.statement
        self._order = expanded.positiontup or ()
        self._fixed = {k: v for k, v in expanded.parameters.items() if k not in open_names}

    def arguments(self, given: dict[str, object]) -> list[object]:
        values = self._fixed | given
        return [values[name] for name in self._order]


class Record(asyncpg.Record):
    """Its columns are attributes too, as those of SQLAlchemy's rows are."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None
