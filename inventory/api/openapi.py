"""The OpenAPI document, made from the same types that decode requests and encode answers."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import get_args, get_origin

import msgspec

from inventory.api import examples
from inventory.api.route import Reply, Route, route
from inventory.api.schemas import PROBLEM, Json, Schemas, described
from inventory.contract import events, requests
from inventory.contract.fields import Id
from inventory.contract.refusals import KINDS
from inventory.contract.roles import READ
from inventory.service.keyring import Caller

_INTRODUCTION = """\
Stock reservations for online shops. Send a key as `Authorization: Bearer KEY`. A key belongs to \
one store and has one role.

A request that creates something carries your own id. The first gives 201, the same request again \
gives 200 and changes nothing, and the same id with other content gives `id_reused`. So after a \
503 or a lost connection, send the same request again.

Ids and SKUs are exact and case-sensitive. Percent-encode them in a path. Lists take `limit`, and \
the last page's `next` as `after`. Unknown fields are refused. Errors are RFC 9457 problem \
documents, with a `code` for programs and a `detail` for people."""

_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}
_ATTEMPTS_LEFT = {
    "X-RateLimit-Remaining": {
        "description": "Attempts that the customer has left, if the order names one.",
        "schema": {"type": "integer"},
    }
}
_REFUSAL_HEADERS = {429: _RETRY_AFTER | _ATTEMPTS_LEFT, 503: _RETRY_AFTER}
_EVENT_STREAM = "text/event-stream"


def route_for(routes: Sequence[Route]) -> Route:
    whole = cache(lambda: document([*routes, openapi]))

    @route("GET /openapi.json", READ)
    async def openapi(caller: Caller) -> Json:
        """This document."""
        return whole()

    return openapi


def document(routes: Sequence[Route]) -> Json:
    schemas = Schemas()
    paths: Json = {}
    for each in routes:
        paths.setdefault(each.path, {})[each.method.lower()] = _operation(each, schemas)
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "inventory",
            "version": version("inventory"),
            "description": _INTRODUCTION,
        },
        "tags": [{"name": name} for name in dict.fromkeys(map(_tag, routes))],
        "paths": paths,
        "components": {
            "schemas": schemas.components(),
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _tag(each: Route) -> str:
    return each.handler.__module__.rpartition(".")[2]


def _operation(each: Route, schemas: Schemas) -> Json:
    summary, _, more = (each.handler.__doc__ or "").partition("\n\n")
    who = f"Roles: {', '.join(sorted(each.roles))}." if each.roles else "Needs no key."
    operation: Json = {
        "operationId": each.handler.__name__,
        "tags": [_tag(each)],
        "summary": summary,
        "description": " ".join([*more.split(), who]),
        "security": [{"key": []}] if each.roles else [],
        "parameters": _parameters(each, schemas),
        "responses": {**_answers(each, schemas), **_refusals(each)},
    }
    if body := described(each.types.get("body")):
        operation["requestBody"] = {
            "required": any(field.required for field in msgspec.structs.fields(body)),
            "content": _json(schemas.of(body), examples.REQUESTS[body]),
        }
    elif each.upload:
        files = {media_type: _file(media_type) for media_type in each.upload}
        operation["requestBody"] = {"required": True, "content": files}
    return operation


def _parameters(each: Route, schemas: Schemas) -> list[Json]:
    found: list[Json] = [
        {"name": name, "in": "path", "required": True, "schema": schemas.of(Id)}
        for name in re.findall(r"{(\w+)}", each.path)
    ]
    found += [
        {"name": field.encode_name, "in": place, "required": field.required}
        | {"schema": schemas.of_parameter(field)}
        for parameter, place in (("query", "query"), ("headers", "header"))
        for field in msgspec.structs.fields(each.types.get(parameter, requests.Request))
    ]
    for parameter in found:
        if example := examples.PARAMETERS.get(parameter["name"]):
            parameter["example"] = example
    return found


def _answers(each: Route, schemas: Schemas) -> Json:
    if each.media_type:
        return {"200": _stream(each.media_type.partition(";")[0], schemas)}
    answer, meanings = each.types["return"], {"200": "Done."}
    if get_origin(answer) is Reply:
        [answer] = get_args(answer)
        meanings = {"200": "A repeat, which changed nothing.", "201": "Created."}
    content = _json(schemas.of(answer), examples.answer(each.handler.__name__, described(answer)))
    headers = _ATTEMPTS_LEFT if "rate_limited" in each.refuses else {}
    return {
        status: {"description": meaning, "headers": headers, "content": content}
        for status, meaning in meanings.items()
    }


def _stream(media_type: str, schemas: Schemas) -> Json:
    if media_type != _EVENT_STREAM:
        return {"description": "Done.", "content": {media_type: _file(media_type)}}
    event = msgspec.to_builtins(examples.answer("", events.Message))
    frame = "id: {id}\nevent: {type}\ndata: {0}\n\n"
    media = {
        "schema": {"type": "string"},
        "x-data-schema": schemas.of(events.Message),
        "example": frame.format(msgspec.json.encode(event).decode(), **event),
    }
    meaning = "An endless stream. Each `data` is a `Message`. An `id` alone is a heartbeat."
    return {"description": meaning, "content": {media_type: media}}


def _refusals(each: Route) -> Json:
    codes = [*each.refuses, "internal_error", "unavailable"]
    if each.roles:
        codes += ["invalid_request", "unauthorized", "forbidden"]
    if each.decoder or each.upload:
        codes.append("too_large")
    by_status: dict[int, list[str]] = {}
    for code in dict.fromkeys(codes):
        by_status.setdefault(KINDS[code].status, []).append(code)
    return {str(status): _refusal(status, by_status[status]) for status in sorted(by_status)}


def _refusal(status: int, codes: list[str]) -> Json:
    shown = {code: {"value": examples.refusal(code).problem()} for code in codes}
    return {
        "description": "\n".join(f"- `{code}`: {KINDS[code].meaning}." for code in codes),
        "headers": _REFUSAL_HEADERS.get(status, {}),
        "content": {"application/problem+json": {"schema": PROBLEM, "examples": shown}},
    }


def _json(schema: Json, example: object) -> Json:
    return {"application/json": {"schema": schema, "example": example}}


def _file(media_type: str) -> Json:
    if media_type.startswith("text/"):
        return {"schema": {"type": "string"}, "example": examples.TEXTS[media_type]}
    return {"schema": {"type": "string", "format": "binary"}}
