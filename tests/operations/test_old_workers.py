"""A worker of the first release is still running while this one migrates."""

import asyncio
from itertools import count

import httpx
import pytest
import redis

from tests.events.subscribers import Receiver
from tests.operations.old_release import OldDeployment, unpack
from tests.operations.pause import pause_after
from tests.support.process import eventually, until
from tests.support.shop import lines, ok, refusal

ORDERS = "/v1/reservations"


@pytest.fixture
def old(deployment, tmp_path_factory):
    with OldDeployment.on(deployment.urls, unpack(tmp_path_factory.mktemp("old"))) as release:
        for each in release, deployment:
            each.configure(webhook_allowed_networks="127.0.0.1")
        server = release.serve()
        ok(server.http.post("/v1/restocks", json={"id": "r", "lines": lines({"A": 10**6, "B": 5})}))
        ok(server.http.post(ORDERS, json=order("first")))
        yield server


def order(order_id):
    return {"order_id": order_id, "lines": lines({"A": 1})}


def client(server):
    return httpx.AsyncClient(base_url=server.url, headers=server.http.headers, timeout=20)


async def test_every_order_that_it_answered_is_kept_and_no_other_answer_is_wrong(old, deployment):
    statuses, numbers, migrated = {}, count(), asyncio.Event()

    async def shopper(http):
        while not migrated.is_set():
            order_id = f"o{next(numbers)}"
            statuses[order_id] = (await http.post(ORDERS, json=order(order_id))).status_code
            await http.get("/v1/webhooks")

    async with client(old) as http:
        shoppers = asyncio.gather(*(shopper(http) for _ in range(8)))
        await until(lambda: len(statuses) > 50)
        run = await asyncio.to_thread(deployment.run, "migrate")
        await until(lambda: 503 in statuses.values())
        migrated.set()
        await shoppers
    assert run.returncode == 0, run.stderr
    # A commit that was on its way finds its function gone.
    assert set(statuses.values()) <= {201, 500, 503}
    new = deployment.serve().http
    for order_id, status in statuses.items():
        again = new.post(ORDERS, json=order(order_id)).status_code
        assert again == 200 if status == 201 else again in (200, 201)
    assert ok(new.get("/v1/stock/A"))["reserved"] == len(statuses) + 1
    assert deployment.run("verify").returncode == 0


async def test_a_request_that_waited_for_the_migration_is_not_told_that_its_order_is_gone(
    old, deployment
):
    waiting = (
        "NOT granted AND pid IN (SELECT pid FROM pg_stat_activity WHERE query ~ 'y.recall\\(')"
    )
    async with client(old) as http, pause_after(deployment.urls, "DROP FUNCTION") as pause:
        migration = asyncio.create_task(asyncio.to_thread(deployment.run, "migrate"))
        await pause.reached()
        payment = asyncio.create_task(http.post(f"{ORDERS}/first/confirm"))
        await until(lambda: pause.locks(f"locktype = 'relation' AND {waiting}"))
        await pause.end()
        assert refusal(await payment) == (503, "unavailable")
    assert (await migration).returncode == 0


def test_afterwards_it_changes_nothing_and_shows_nothing_stale(old, deployment):
    with Receiver() as receiver:
        hook = {"id": "hook", "url": receiver.url, "types": ["stock.changed"]}
        ok(old.http.post("/v1/webhooks", json=hook))
        start = ok(old.http.get("/v1/events"))["items"][-1]["id"]
        new = deployment.serve().http
        servers = redis.Redis.from_url(deployment.urls.redis)
        old_keys = set(servers.keys("inventory:1:*"))
        ok(new.post(ORDERS, json=order("second")), 201)
        ok(new.patch("/v1/stock/B", json={"tracked": False}))
        before = {path: ok(new.get(path)) for path in (ORDERS, "/v1/movements", "/v1/stock")}

        writes = [
            ("POST", ORDERS, order("third")),
            ("POST", ORDERS, order("first")),
            ("POST", f"{ORDERS}/second/release", {}),
            ("POST", "/v1/restocks", {"id": "more", "lines": lines({"A": 1})}),
            ("PATCH", "/v1/stock/A", {"safety_stock": 1}),
            ("PUT", "/v1/locations/shop", {"priority": 1}),
        ]
        for method, path, body in writes:
            assert refusal(old.http.request(method, path, json=body)) == (503, "unavailable")
        upload = {"url": "/v1/imports?id=may", "content": b"sku,on_hand\nA,7\n"}
        assert old.http.post(**upload).status_code >= 500
        assert {path: ok(new.get(path)) for path in before} == before
        assert set(servers.keys("inventory:1:*")) <= old_keys

        assert ok(old.http.get("/v1/stock/A"))["reserved"] == 2
        offered = ok(old.http.post("/v1/availability", json={"skus": ["A"]}))
        assert offered["items"][0]["available"] == 10**6 - 2
        assert ok(old.http.get(f"{ORDERS}/second"))["state"] == "held"
        for path in f"{ORDERS}?location=default", "/v1/movements", "/v1/events?after=0":
            assert old.http.get(path).status_code >= 500

        assert ok(new.post(**upload))["changed"] == 1
        raised = ok(new.get(f"/v1/events?types=stock.changed&after={start}"))["items"]
        assert {("B", None), ("A", 5)} <= {(event["sku"], event["stock"]) for event in raised}
        eventually(lambda: len(receiver.events()) >= len(raised))
        assert receiver.events()[: len(raised)] == raised
    assert '"webhook": "hook"' not in old.err.read_text()
    assert deployment.run("verify").returncode == 0
