"""The OpenAPI document, made from the same types that decode requests and encode answers."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Any, get_args, get_origin

import msgspec

from inventory.api.route import Reply, Route, route
from inventory.contract import events, requests
from inventory.contract.answers import Problem
from inventory.contract.fields import Id
from inventory.contract.refusals import KINDS
from inventory.contract.roles import READ
from inventory.core.keyring import Caller

Json = dict[str, Any]

_REF = "#/components/schemas/{name}"
# A batch's orders are decoded one by one, so that each stands alone. Events are encoded once.
_DESCRIBED_AS: dict[object, object] = {
    requests.ReserveBatch[msgspec.Raw]: requests.ReserveBatch[requests.Reserve],
    events.Feed[msgspec.Raw]: events.Feed[events.Message],
}


def route_for(routes: Sequence[Route]) -> Route:
    described = cache(lambda: document(routes))

    @route("GET /openapi.json", READ)
    async def openapi(caller: Caller) -> Json:
        return described()

    return openapi


def document(routes: Sequence[Route]) -> Json:
    components: Json = {}
    paths: Json = {}
    for each in routes:
        paths.setdefault(each.path, {})[each.method.lower()] = _operation(each, components)
    return {
        "openapi": "3.1.0",
        "info": {"title": "inventory", "version": version("inventory")},
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(each: Route, components: Json) -> Json:
    operation: Json = {
        "operationId": each.handler.__name__,
        "tags": [each.handler.__module__.rpartition(".")[2]],
        "summary": each.handler.__doc__,
        "parameters": _parameters(each, components),
        "responses": {**_answers(each, components), **_refusals(each, components)},
    }
    if each.roles:
        operation["description"] = f"Roles: {', '.join(sorted(each.roles))}."
        operation["security"] = [{"key": []}]
    if body := each.types.get("body"):
        operation["requestBody"] = {
            "required": any(field.required for field in msgspec.structs.fields(body)),
            "content": {"application/json": _schema(_DESCRIBED_AS.get(body, body), components)},
        }
    return operation


def _parameters(each: Route, components: Json) -> list[Json]:
    in_path = [
        {"name": name, "in": "path", "required": True, **_schema(Id, components)}
        for name in re.findall(r"{(\w+)}", each.path)
    ]
    elsewhere = [
        {"name": field.encode_name, "in": place, "required": field.required}
        | _schema(field.type, components)
        for parameter, place in (("query", "query"), ("headers", "header"))
        for field in msgspec.structs.fields(each.types.get(parameter, requests.Request))
    ]
    return in_path + elsewhere


def _answers(each: Route, components: Json) -> Json:
    if each.media_type:
        return {"200": {"description": "A stream.", "content": {each.media_type: {}}}}
    answer, meanings = each.types["return"], {"200": "Done."}
    if get_origin(answer) is Reply:
        [answer] = get_args(answer)
        meanings = {"200": "A repeat, which changed nothing.", "201": "Created."}
    content = {"application/json": _schema(_DESCRIBED_AS.get(answer, answer), components)}
    return {status: {"description": text, "content": content} for status, text in meanings.items()}


def _refusals(each: Route, components: Json) -> Json:
    codes = [*each.refuses, "unavailable"]
    if each.roles:
        codes += ["invalid_request", "unauthorized", "forbidden"]
    if each.decoder:
        codes.append("too_large")
    meanings: dict[int, list[str]] = {}
    for code in codes:
        meanings.setdefault(KINDS[code].status, []).append(f"- `{code}`: {KINDS[code].meaning}.")
    content = {"application/problem+json": _schema(Problem, components)}
    return {
        str(status): {"description": "\n".join(lines), "content": content}
        for status, lines in sorted(meanings.items())
    }


def _schema(kind: object, components: Json) -> Json:
    [schema], used = msgspec.json.schema_components([kind], ref_template=_REF)
    components.update(used)
    return {"schema": schema}
