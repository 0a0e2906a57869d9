"""Litestar writes and serves the OpenAPI document. This fills it in from the declarations."""

from functools import cache
from importlib.metadata import version
from typing import get_origin

import msgspec
from litestar import Litestar, MediaType
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import OpenAPIRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme, Tag

from inventory.api.bodies import AnyRequest
from inventory.api.endpoint import Endpoint, Reply
from inventory.api.handlers import ENDPOINTS
from inventory.api.reference import examples
from inventory.api.reference.schemas import PROBLEM, REFS, Json, Schemas
from inventory.contract import events, requests
from inventory.contract.declaring import AnyOperation
from inventory.contract.fields import Id
from inventory.contract.operations import Operations
from inventory.contract.refusals import KINDS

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


def config() -> OpenAPIConfig:
    return OpenAPIConfig(
        title="inventory",
        version=version("inventory"),
        description=_INTRODUCTION,
        tags=[Tag(subject.__name__.lower()) for subject in Operations.__bases__],
        components=Components(security_schemes={"key": SecurityScheme("http", scheme="bearer")}),
        path="/openapi.json",
        render_plugins=[_Document(path="/", media_type=MediaType.JSON)],
    )


class _Document(OpenAPIRenderPlugin):
    def render(self, request: AnyRequest, openapi_schema: Json) -> bytes:
        return self.render_json(request, document(request.app))


@cache
def document(app: Litestar) -> Json:
    text = msgspec.json.encode(app.openapi_schema.to_schema()).decode()
    # A plugin's type may have the name of one of ours.
    whole: Json = msgspec.json.decode(text.replace(REFS, f"{REFS}plugin."))
    theirs = {f"plugin.{name}": each for name, each in whole["components"]["schemas"].items()}
    schemas = Schemas()
    for each in ENDPOINTS:
        methods = whole["paths"][each.operation.path]
        methods[each.operation.method.lower()] |= _operation(each, schemas)
    whole["components"]["schemas"] = schemas.components() | theirs
    return whole


def _operation(endpoint: Endpoint, schemas: Schemas) -> Json:
    each = endpoint.operation
    who = f"Roles: {', '.join(sorted(each.roles))}." if each.roles else "Needs no key."
    operation: Json = {
        "description": who,
        "security": [{"key": []}] if each.roles else [],
        "parameters": _parameters(endpoint, schemas),
        "responses": {**_answers(endpoint, schemas), **_refusals(each)},
    }
    if each.has_json_body:
        operation["requestBody"] = {
            "required": any(field.required for field in msgspec.structs.fields(each.takes)),
            "content": _json(schemas.of(each.takes), each.example),
        }
    elif each.uploads:
        files = {media_type: _file(media_type) for media_type in each.uploads}
        operation["requestBody"] = {"required": True, "content": files}
    return operation


def _parameters(endpoint: Endpoint, schemas: Schemas) -> list[Json]:
    found: list[Json] = [
        {"name": name, "in": "path", "required": True, "schema": schemas.of(Id)}
        for name in endpoint.operation.ids
    ]
    found += [
        {"name": field.encode_name, "in": place, "required": field.required}
        | {"schema": schemas.of_parameter(field)}
        for parameter, place in (("query", "query"), ("headers", "header"))
        for field in msgspec.structs.fields(endpoint.types.get(parameter, requests.Request))
    ]
    for parameter in found:
        if example := examples.PARAMETERS.get(parameter["name"]):
            parameter["example"] = example
    return found


def _answers(endpoint: Endpoint, schemas: Schemas) -> Json:
    each, meanings = endpoint.operation, {"200": "Done."}
    if media_type := each.media_type.partition(";")[0]:
        content = {media_type: _file(media_type)}
    else:
        content = _json(schemas.of(each.gives), examples.answer(each.name, each.gives))
    if media_type == events.STREAM:
        content[media_type]["x-data-schema"] = schemas.of(each.gives)
        meanings["200"] = "Endless. Each `data` is a `Message`. An `id` alone is a heartbeat."
    elif get_origin(endpoint.types["return"]) is Reply:
        meanings = {"200": "A repeat, which changed nothing.", "201": "Created."}
    headers = _ATTEMPTS_LEFT if "rate_limited" in each.refuses else {}
    return {
        status: {"description": meaning, "headers": headers, "content": content}
        for status, meaning in meanings.items()
    }


def _refusals(each: AnyOperation) -> Json:
    codes = [*each.refuses, "internal_error", "unavailable"]
    if each.roles:
        codes += ["invalid_request", "unauthorized", "forbidden"]
    if each.has_json_body or each.uploads:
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
