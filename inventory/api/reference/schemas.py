"""JSON schemas, made by msgspec from the types that decode and encode.

Litestar's own leave out that unknown fields are refused, a minimum of zero, and the rules for a
list's items, so requests that fit them would be refused.
"""

from functools import reduce
from operator import or_
from types import NoneType
from typing import Any, get_args

import msgspec

from inventory.contract.problems import ProblemDetails
from inventory.contract.refusals import KINDS

Json = dict[str, Any]

REFS = "#/components/schemas/"
PROBLEM = {"$ref": f"{REFS}Problem"}


class Schemas:
    """Schemas are made together, at the end, so that two types of one name stay apart."""

    def __init__(self) -> None:
        self._wanted: list[tuple[object, Json]] = []

    def of(self, kind: object) -> Json:
        """Empty until `components` is called."""
        schema: Json = {}
        self._wanted.append((kind, schema))
        return schema

    def of_parameter(self, field: msgspec.structs.FieldInfo) -> Json:
        """A parameter is left out, never null."""
        kinds = get_args(field.type) if field.default is None else [field.type]
        schema = self.of(reduce(or_, [kind for kind in kinds if kind is not NoneType]))
        if not field.required and field.default is not None:
            schema["default"] = field.default
        return schema

    def components(self) -> Json:
        kinds = [*(kind for kind, _ in self._wanted), ProblemDetails]
        made, named = msgspec.json.schema_components(kinds, ref_template=REFS + "{name}")
        for (_, schema), filling in zip(self._wanted, made, strict=False):
            schema.update(filling)
        named["Problem"] = _problem(named.pop(ProblemDetails.__name__))
        for schema in named.values():
            if schema.get("additionalProperties") is not False:  # Only requests are closed.
                _as_answer(schema)
        return named


def _problem(schema: Json) -> Json:
    for field in schema["properties"].values():
        field.pop("default", None)
    schema["properties"]["code"]["enum"] = list(KINDS)
    return schema | {"title": "Problem"}


def _as_answer(schema: Json) -> None:
    """The service writes out a field that has a default, so readers can count on it."""
    for name, field in schema.get("properties", {}).items():
        if "default" in field:
            del field["default"]
            schema["required"].append(name)
