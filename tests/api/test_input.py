import pytest

from inventory.contract.operations import OPERATIONS
from tests.support.shop import Shop, lines, ok, refusal

LINE = {"sku": "A", "quantity": 1}
ORDER = {"order_id": "o", "lines": [LINE]}


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"lines": [LINE]}, "order_id"),
        *(
            ({**ORDER, "order_id": bad}, "order_id")
            for bad in ("", " o", "o ", "o\n", "a\tb", "a\0", "a\x85b", "x" * 256, 7, None)
        ),
        *(
            ({**ORDER, "lines": [LINE, {**LINE, "quantity": bad}]}, "lines[1].quantity")
            for bad in (0, -1, 1.5, "1", True, None, 10**9 + 1, 10**30)
        ),
        ({**ORDER, "lines": []}, "lines"),
        ({**ORDER, "lines": [LINE] * 2001}, "lines"),
        ({**ORDER, "lines": [{**LINE, "qty": 1}]}, "lines[0].qty"),
        ({**ORDER, "lines": [{"quantity": 1}]}, "lines[0].sku"),
        ({**ORDER, "ttl_seconds": 0}, "ttl_seconds"),
        ({**ORDER, "ttl_seconds": 30 * 86400 + 1}, "ttl_seconds"),
        ({**ORDER, "ttl": 5}, "ttl"),
        ([ORDER], "body"),
    ],
)
async def test_bad_input_names_its_field_and_changes_nothing(shop, body, field):
    await shop.restock({"A": 5000})
    answer = await shop.http.post("/v1/reservations", json=body)
    assert refusal(answer) == (400, "invalid_request")
    assert answer.json()["field"] == field
    assert f"`{field}`" in answer.json()["detail"]
    assert "regex" not in answer.json()["detail"]
    assert await shop.counts("A") == (5000, 0, 5000)


@pytest.mark.parametrize(
    "content",
    [b"{", b"\xff", b'{"reservations": "\xff"}', b'{"reservations": [' + b"[" * 100_000],
    ids=["cut short", "not text", "not UTF-8", "nested deep"],
)
async def test_a_body_that_is_not_json_is_refused(shop, content):
    answer = await shop.http.post("/v1/batch/reservations", content=content)
    assert refusal(answer) == (400, "invalid_request")


async def test_half_a_surrogate_pair_and_nul_are_refused(shop):
    body = b'{"id": "r", "lines": [{"sku": "A", "quantity": 1}], "reason": "%b"}'
    for reason in (rb"\ud800", rb"a\u0000"):
        answer = await shop.http.post("/v1/restocks", content=body % reason)
        assert refusal(answer) == (400, "invalid_request")


async def test_input_past_the_limits_is_refused(shop):
    answer = await shop.http.post("/v1/reservations", content=b" " * (8 * 2**20 + 1))
    assert refusal(answer) == (413, "too_large")
    wide = {"order_id": "o", "lines": lines({f"S{n}": 1 for n in range(2000)})}
    for orders in ([ORDER] * 501, [wide] * 6):
        answer = await shop.post("/v1/batch/reservations", reservations=orders)
        assert answer.json()["field"] == "reservations"
    assert (await shop.post("/v1/availability", skus=["A"] * 10_001)).json()["field"] == "skus"


@pytest.mark.parametrize(
    ("path", "field"),
    [
        ("/v1/movements?limit=1001", "limit"),
        ("/v1/movements?after=x", "after"),
        ("/v1/movements?limit=1&limit=2", "limit"),
        ("/v1/movements?page=2", "page"),
        ("/v1/stock/A?page=2", "page"),
        ("/v1/stock/%00", "sku"),
        ("/v1/reservations/%ff", "order_id"),
    ],
)
async def test_bad_paths_and_queries_name_their_field(shop, path, field):
    answer = await shop.http.get(path)
    assert (refusal(answer), answer.json()["field"]) == ((400, "invalid_request"), field)


@pytest.mark.parametrize(
    "text",
    ["A/B 10%", "#1001", "gid://shop/Order/7", "%2F", "a?b=c&d+e", "'\"\\{}", "head", "😀" * 255],
)
async def test_any_id_works_in_bodies_and_paths(shop, text):
    await shop.restock({text: 2}, id=text, reason=text)
    await shop.reserve(text, {text: 1}, customer_id=text, confirm=True)
    await shop.lose_redis()
    ok(await shop.act(text, "fulfilments", id=text), 201)
    order = await shop.order(text)
    assert (order["order_id"], order["customer_id"], order["lines"][0]["sku"]) == (text,) * 3
    assert await shop.counts(text) == (1, 0, 1)


async def test_unknown_routes_get_problem_documents(shop):
    assert refusal(await shop.http.get("/v2/anything")) == (404, "not_found")
    answer = await shop.http.delete("/v1/restocks")
    assert refusal(answer) == (405, "method_not_allowed")


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer wrong", "Basic YTpi"])
async def test_nothing_but_health_is_open(shop, authorization):
    headers = {"Authorization": authorization}
    for route in OPERATIONS:
        answer = await shop.http.request(route.method, route.path, headers=headers)
        if route.path.startswith("/health/"):
            assert ok(answer) == {"status": "ok"}
        else:
            assert refusal(answer) == (401, "unauthorized")
            assert answer.headers["www-authenticate"] == "Bearer"


@pytest.mark.parametrize(
    ("role", "allowed"),
    [
        ("read", ""),
        ("checkout", "reservations reservations/o/confirm reservations/o/release"),
        ("fulfilment", "restocks reservations/o/lock reservations/o/fulfilments"),
    ],
)
async def test_a_role_opens_only_its_routes(shop, role, allowed):
    client = await shop.client(role)
    order_routes = (
        f"reservations/o/{end}" for end in ("confirm", "release", "lock", "fulfilments")
    )
    for path in ("reservations", "restocks", *order_routes):
        answer = await client.post(f"/v1/{path}")
        assert (answer.status_code != 403) == (path in allowed.split()), path
    ok(await client.get("/v1/movements"))


async def test_a_key_sees_only_its_own_store(shop, service, app):
    other = await Shop.open(service, app)
    await shop.restock({"A": 5})
    await shop.reserve("o", {"A": 1})
    assert refusal(await other.http.get("/v1/stock/A")) == (404, "not_found")
    assert refusal(await other.act("o", "release")) == (404, "not_found")
    assert await other.movements() == []


async def test_openapi_describes_every_route(shop):
    document = ok(await shop.http.get("/openapi.json"))
    for route in OPERATIONS:
        assert document["paths"][route.path][route.method.lower()]["summary"]
    assert document["components"]["schemas"]["Reserve"]["required"] == ["order_id", "lines"]
