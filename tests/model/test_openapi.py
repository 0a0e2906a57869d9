"""Requests made up from /openapi.json: none may fail the service, or be answered off its schema.

SCHEMA_EXAMPLES sets how many each operation gets, and MODEL_SEED makes up other ones.
"""

import json
import os

import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support.process import ADMIN_KEY
from tests.support.shop import lines, ok

EXAMPLES = int(os.environ.get("SCHEMA_EXAMPLES", "5"))
SEED = int(os.environ.get("MODEL_SEED", "0"))
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
# Made-up names are all unknown, so some requests are given these, to get past the first refusal.
KNOWN = {"sku": "A", "location": "default", "from": "default", "to": "shop", "quantity": 1}


def is_left_out(operation, schemas):
    """Endless streams, and whatever could make the service contact a made-up URL."""
    described = operation.definition.raw
    body = json.dumps(described.get("requestBody"))
    takes_a_url = any(
        f'/{name}"' in body and "url" in schema.get("properties", ())
        for name, schema in schemas.items()
    )
    changes_a_webhook = "webhook" in operation.path and operation.method.upper() != "GET"
    endless = "text/event-stream" in json.dumps(described["responses"])
    return takes_a_url or changes_a_webhook or endless


def with_known_names(value):
    if isinstance(value, dict):
        return {key: KNOWN.get(key) or with_known_names(each) for key, each in value.items()}
    return [with_known_names(each) for each in value] if isinstance(value, list) else value


def try_operation(operation, server):
    """Gives the statuses that it was answered with."""
    statuses, order_id = set(), operation.definition.raw["operationId"]
    order = {"order_id": order_id, "lines": lines({"A": 50}), "confirm": "fulfil" in order_id}
    ok(server.http.post("/v1/reservations", json=order))

    @seed(SEED)
    @settings(
        max_examples=EXAMPLES,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.one_of(*(operation.as_strategy(mode) for mode in GenerationMode)), st.booleans())
    def attempt(case, made_up):
        if not made_up:
            case.body = with_known_names(case.body)
            names = {"order_id": order_id, "sku": "A"}
            for name in names.keys() & (case.path_parameters or {}).keys():
                case.path_parameters[name] = names[name]
        headers = {"Authorization": f"Bearer {ADMIN_KEY}"}
        response = case.call(base_url=server.url, headers=headers, allow_redirects=False)
        case.validate_response(response, checks=CHECKS)
        statuses.add(response.status_code)

    attempt()
    return statuses


def test_every_answer_is_as_the_document_says(deployment):
    server = deployment.serve()
    ok(server.http.put("/v1/locations/shop", json={"priority": 1}))
    ok(server.http.post("/v1/restocks", json={"id": "first", "lines": lines({"A": 10**9})}))
    document = ok(server.http.get("/openapi.json"))
    operations = [
        each.ok() for each in schemathesis.openapi.from_dict(document).get_all_operations()
    ]
    tried = [
        each for each in operations if not is_left_out(each, document["components"]["schemas"])
    ]
    assert not {"POST /v1/webhooks", "GET /v1/events/stream"} & {each.label for each in tried}
    # Made-up policies and locations come last, since they may stop the others from succeeding.
    tried.sort(
        key=lambda each: each.method.upper() in ("PATCH", "PUT") and "lines" not in each.path
    )
    statuses = {each.label: try_operation(each, server) for each in tried}
    print(*statuses.items(), sep="\n")
    assert set().union(*statuses.values()) >= {200, 201, 400, 404, 409}
    assert ok(server.http.get("/v1/webhooks"))["items"] == []
    assert deployment.run("verify").returncode == 0
