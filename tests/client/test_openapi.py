import re

import jsonschema_rs
import msgspec
import pytest
import schemathesis
from litestar import get

from inventory.api.app import create_app
from inventory.contract.events import Message
from inventory.contract.operations import OPERATIONS
from inventory.contract.problems import ProblemDetails
from inventory.contract.refusals import KINDS
from tests.support.shop import Shop, ok, refusal


@pytest.fixture
async def document(shop):
    return ok(await shop.http.get("/openapi.json"))


def operation_of(document, route):
    return document["paths"][route.path][route.method.lower()]


def media(document):
    for methods in document["paths"].values():
        for operation in methods.values():
            for part in operation.get("requestBody", {}), *operation["responses"].values():
                yield from part.get("content", {}).items()


def check(document, schema, value):
    whole = schema | {"components": document["components"]}
    jsonschema_rs.validate(whole, value, validate_formats=True)


def test_it_is_valid_openapi(document):
    schemathesis.openapi.from_dict(document).validate()
    named = re.findall(r"#/components/schemas/(\w+)", str(document))
    assert set(named) == set(document["components"]["schemas"])


def test_everything_but_a_workbook_has_an_example_that_fits_its_schema(document):
    for media_type, content in media(document):
        if "spreadsheetml" not in media_type:
            for each in content.get("examples", {"": {"value": content.get("example")}}).values():
                check(document, content["schema"], each["value"])


@pytest.mark.parametrize("route", OPERATIONS, ids=lambda route: route.name)
def test_examples_decode_as_their_types(document, route):
    operation = operation_of(document, route)
    if route.has_json_body:
        example = operation["requestBody"]["content"]["application/json"]["example"]
        msgspec.convert(example, route.takes)
    if route.uploads:
        assert tuple(operation["requestBody"]["content"]) == route.uploads
    for parameter in operation["parameters"]:
        if parameter["required"]:
            check(document, parameter["schema"], parameter["example"])
    if not route.media_type:
        example = operation["responses"]["200"]["content"]["application/json"]["example"]
        decoded = msgspec.convert(example, route.gives)
        assert msgspec.json.decode(msgspec.json.encode(decoded)) == example


def test_the_streams_example_holds_a_message(document):
    content = dict(media(document))["text/event-stream"]
    data = re.search("^data: (.*)$", content["example"], re.MULTILINE)[1]
    assert msgspec.json.decode(data, type=Message).type == "stock.low"


def test_every_refusal_that_a_route_gives_is_shown_with_fields_that_the_client_keeps(document):
    shown = {
        code: example["value"]
        for _, content in media(document)
        for code, example in content.get("examples", {}).items()
    }
    assert set(KINDS) - set(shown) == {"method_not_allowed"}
    for code, problem in shown.items():
        kept = msgspec.json.decode(msgspec.json.encode(msgspec.convert(problem, ProblemDetails)))
        assert (kept, kept["code"]) == (problem, code)


async def test_real_answers_to_the_example_requests_are_as_described(shop, document):
    await shop.restock({"TEE-M": 12})
    statuses = set()
    for route in OPERATIONS:
        operation = operation_of(document, route)
        if route.media_type or route.name == "create_webhook":
            continue  # One never ends, and the other would look up the example's host.
        given = [each for each in operation["parameters"] if each["required"]]
        path = route.path.format_map({each["name"]: each["example"] for each in given})
        query = {each["name"]: each["example"] for each in given if each["in"] == "query"}
        content = next(iter(operation.get("requestBody", {}).get("content", {}).values()), {})
        body = {"content" if route.uploads else "json": content.get("example")}
        response = await shop.http.request(route.method, path, params=query, **body)
        told = operation["responses"][str(response.status_code)]["content"]
        told = told[response.headers["content-type"]]
        check(document, told["schema"], response.json())
        assert response.is_success or response.json()["code"] in told["examples"]
        statuses.add(response.status_code)
    assert statuses == {200, 201, 404, 409}


async def test_the_document_the_page_and_its_files_need_no_key_and_no_other_host(shop, document):
    del shop.http.headers["Authorization"]
    assert ok(await shop.http.get("/openapi.json")) == document
    page = await shop.http.get("/docs")
    policy = page.headers["content-security-policy"]
    assert policy.startswith("default-src 'none'")
    assert not re.search(r"unsafe|https?:|\*", policy)
    files = re.findall(r'(?:src|href)="([^"]*)"', page.text.partition("</head>")[0])
    assert len(files) == 3
    for path in files:
        assert path.startswith("/docs/")
        assert len((await shop.http.get(path)).raise_for_status().content) > 100_000
    for name in ("index.css", "..%2F__init__.py"):
        assert refusal(await shop.http.get(f"/docs/{name}")) == (404, "not_found")


async def test_a_plugins_type_may_have_the_name_of_one_of_ours(service):
    class Reservation(msgspec.Struct):
        table: int

    @get("/table")
    async def table() -> Reservation:
        return Reservation(1)

    app = create_app(service)
    app.register(table)
    document = ok(await (await Shop.open(service, app)).http.get("/openapi.json"))
    content = document["paths"]["/table"]["get"]["responses"]["200"]["content"]
    check(document, content["application/json"]["schema"], {"table": 1})
    assert "order_id" in document["components"]["schemas"]["Reservation"]["required"]
